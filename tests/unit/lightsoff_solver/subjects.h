/* The solutions of a plain board as a coset, for tests that drive the search by classes. */
#pragma once

#include "solver/chaser.h"
#include "solver/side.h"

typedef struct subject {
    uint32_t rows, columns;
    chaser *plan;
    uint8_t *memory; /* the basis, the classes, and a solution */
    coset solutions; /* whose first solution is its best */
} subject;

/* Its solution is empty. */
subject subject_new(uint32_t rows, uint32_t columns);
void subject_release(subject *self);

void subject_set_cell(const subject *self, uint8_t *vector, uint32_t row, uint32_t column);

/* Adds some quiet patterns to its solution, and weighs that. */
void subject_hide_solution(subject *self, rng *random);

/* What the transform of all its solutions chooses. */
walsh_choice subject_weigh_all(const coset *solutions);

/* The classes of a coset, with the tables of their sources filled. */
typedef struct tables {
    cell_class cells[CLASS_COUNT];
    orbits images[CLASS_COUNT];
    table lists[CLASS_COUNT];
    side_class classes[CLASS_COUNT];
} tables;

tables *tables_new(const coset *solutions, search *run, unsigned bits);
void tables_destroy(tables *self);

/* Finds the bases of classes.h: for each class, the quiet patterns that leave the opposite class
 * alone. Classes 0 and 1 are opposite, and so are 2 and 3. */
#pragma once

#include "coset.h"

/* A table's entries are numbered with this many bits at most. */
enum { CLASS_MOST_RANK = 44 };

/* The class's *entry* number e is what it looks like once its pattern i has been added to the first
 * solution for each bit i of e. */
typedef struct cell_class {
    uint32_t rank;                          /* how many patterns it has */
    combination patterns[CLASS_MOST_RANK];  /* as combinations of the coset's basis */
    size_t pivots[CLASS_MOST_RANK];         /* a cell of the class that only pattern i covers */
    combination coverings[CLASS_MOST_RANK]; /* the patterns of the basis that cover that cell */
    walsh_sum sum; /* its cells under its patterns; with terms of its own, for sheets.h */
} cell_class;

/* Fills classes that start as zero. Returns false if the quiet patterns do not split in this way,
 * or if the search must end. In any case split_release must follow. */
bool split_coset(const coset *solutions, search *run, cell_class classes[CLASS_COUNT]);
void split_release(cell_class classes[CLASS_COUNT]);

/* The combination of the coset's basis that turns entry 0 into this one. */
combination class_combination(const cell_class *self, uint64_t entry);

/* Which of the class's patterns cover a cell, given the patterns of the coset's basis that do. */
uint64_t class_signature(const cell_class *self, combination covering);

/* The entry that any combination of the coset's basis turns entry 0 into. */
uint64_t class_entry(const cell_class *self, combination patterns);

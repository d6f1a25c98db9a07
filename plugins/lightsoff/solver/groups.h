/* Splits the rows of a matrix into groups that share no non-zero column. */
#pragma once

#include "solver.h"

/* Indices of rows and of the columns that they use, each in rising order. */
typedef struct group {
    uint32_t row_count, column_count;
    uint16_t rows[SOLVER_MAX_VARIANT_CELLS];
    uint16_t columns[SOLVER_MAX_VARIANT_CELLS];
} group;

typedef struct groups {
    uint32_t row_count, column_count;
    uint32_t next;
    uint16_t parents[SOLVER_MAX_VARIANT_CELLS]; /* of rows; a group's root is its first row */
    uint16_t owners[SOLVER_MAX_VARIANT_CELLS];  /* of columns: a row that uses it */
} groups;

/* The matrix has a byte an entry. */
void groups_init(groups *self, uint8_t *const *rows, uint32_t row_count, uint32_t column_count);

/* Returns false after the last. */
bool groups_next(groups *self, group *result);

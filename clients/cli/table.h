/* A table for people, whose columns are as wide as their cells. */
#pragma once

#include "console.h"

typedef struct table {
    size_t columns;
    char **cells;
    size_t count;
    size_t capacity;
} table;

/* The headings are separated by tabs. */
table table_start(const char *headings);

/* Adds the next cell, row by row. */
void table_add(table *self, const char *format, ...) PRINTF_LIKE(2);

/* Prints the table, and releases it. */
void table_print(table *self, FILE *stream);

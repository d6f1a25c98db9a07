/* Times, medians, and the table in which they are printed. */
#pragma once

#include <stddef.h>

/* Every contestant is measured this often, in turn with the others. */
enum { ROUNDS = 7 };

typedef struct series {
    double values[ROUNDS];
    size_t count;
} series;

double seconds_now(void);
double median_of(double *values, size_t count);

void series_add(series *self, double value);

typedef enum { JOBS_A_SECOND, SECONDS } unit;

/* How a ratio is put, and which side of the target is good. */
typedef enum { AT_LEAST_TIMES, AT_MOST_TIMES, AT_LEAST_TIMES_AS_FAST } comparison;

/* A Markdown table with the two medians and their ratio. A target of 0 is none. */
void table_begin(void);
void table_row(const char *work, series ours, const char *peer, series theirs, unit measure,
               comparison kind, double target);

/* calloc that exits if memory is short. */
void *allocate(size_t count, size_t size);

#include "figures.h"

#include <err.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double median_of(double *values, size_t count)
{
    qsort(values, count, sizeof *values, ascending);
    return values[count / 2];
}

void series_add(series *self, double value)
{
    self->values[self->count++] = value;
}

void table_begin(void)
{
    puts("| Work | puzzled | Beside | Its figure | Ratio | Target |\n"
         "| --- | ---: | --- | ---: | ---: | --- |");
}

static void print_figure(double value, unit measure)
{
    long thousands = lround(value / 1000);
    if (measure == JOBS_A_SECOND && thousands >= 1000)
        printf("%ld,%03ld,000 /s", thousands / 1000, thousands % 1000);
    else if (measure == JOBS_A_SECOND && thousands >= 10)
        printf("%ld,000 /s", thousands);
    else if (measure == JOBS_A_SECOND)
        printf("%.1f /s", value);
    else if (value < 1e-3)
        printf("%.0f µs", value * 1e6);
    else
        printf("%.*f ms", value < 0.1 ? 2 : 0, value * 1e3);
}

void table_row(const char *work, series ours, const char *peer, series theirs, unit measure,
               comparison kind, double target)
{
    double own = median_of(ours.values, ours.count), other = median_of(theirs.values, theirs.count);
    double ratio = kind == AT_LEAST_TIMES_AS_FAST ? other / own : own / other;
    printf("| %s | ", work);
    print_figure(own, measure);
    printf(" | %s | ", peer);
    print_figure(other, measure);
    printf(" | %.*f×%s | ", ratio < 10 ? 2 : 1, ratio,
           kind == AT_LEAST_TIMES_AS_FAST ? " as fast" : "");

    bool met = kind == AT_MOST_TIMES ? ratio <= target : ratio >= target;
    if (target > 0)
        printf("%s %g: %s ", kind == AT_MOST_TIMES ? "≤" : "≥", target, met ? "met" : "**missed**");
    puts("|");
    fflush(stdout);
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory)
        errx(1, "out of memory");
    return memory;
}

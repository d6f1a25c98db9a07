/* The table of a class: how many presses each of its entries has.
 *
 * Only presses that are *in doubt* count here. A cell that no quiet pattern covers is pressed in
 * all solutions or in none, and of two cells that always change together but start out different,
 * exactly one is pressed. What is left are the cells that make up the terms of the class's sum.
 *
 * A table may have a trillion entries. Its light end is kept in a list, and whoever needs more must
 * compute it again. */
#pragma once

#include "sheets.h"
#include "split.h"

/* An entry's number in the low CLASS_MOST_RANK bits, and its presses above them. */
typedef uint64_t table_entry;

enum {
    TABLE_MOST_PRESSES = (1 << (64 - CLASS_MOST_RANK)) - 1,
    TABLE_NO_LIMIT = 8 * TABLE_MOST_PRESSES, /* more than a whole solution has */
};

static inline uint64_t entry_number(table_entry entry)
{
    return entry & ((UINT64_C(1) << CLASS_MOST_RANK) - 1);
}

static inline int64_t entry_presses(table_entry entry)
{
    return (int64_t)(entry >> CLASS_MOST_RANK);
}

/* One that is zero but for `cells` has an empty list. */
typedef struct table {
    const cell_class *cells;
    int64_t least;     /* no entry has fewer presses */
    int64_t limit;     /* the list has exactly the entries with fewer presses than this */
    table_entry *list; /* by rising presses; those with as many are in no particular order */
    size_t *starts;    /* see table_count_below */
    int64_t last_start;
} table;

/* Replaces the list with one of about 2^bits entries, and at most twice as many. Returns false if
 * the search must end or has passed `until`. */
bool table_fill(table *self, search *run, uint64_t until, unsigned bits);
void table_release(table *self);

/* How many entries of the list have fewer presses than this, which may be any number. */
static inline size_t table_count_below(const table *self, int64_t presses)
{
    if (presses <= self->least)
        return 0;
    return self->starts[presses < self->last_start ? presses : self->last_start];
}

/* Starts on the entries with fewer than `limit` presses in one part of the table, as sheets.h cuts
 * it. */
void table_start(const table *self, sheet_reader *reader, const kernels *cpu, uint64_t part,
                 int64_t limit);

enum { TABLE_READ_SIZE = 1024 };

/* Lists more of them, and returns how many. That is 0 at the end. */
size_t table_read(sheet_reader *reader, table_entry entries[TABLE_READ_SIZE]);

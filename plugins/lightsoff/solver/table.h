/* The table of a class: how many presses each of its entries has.
 *
 * Only presses that are *in doubt* count here. A cell that no quiet pattern covers is pressed in
 * all solutions or in none, and of two cells that always change together but start out different,
 * exactly one is pressed. What is left are the cells that make up the terms of the class's sum.
 *
 * A table may have a trillion entries. Its light end is kept in a list, and whoever needs more must
 * compute it again. Either way it gives only the leaders of orbits.h. */
#pragma once

#include "orbits.h"
#include "sheets.h"

/* An entry's number in the low CLASS_MOST_RANK bits, and its presses above them. */
typedef uint64_t table_entry;

enum {
    TABLE_MOST_PRESSES = (1 << (64 - CLASS_MOST_RANK)) - 1,
    TABLE_NO_LIMIT = 8 * TABLE_MOST_PRESSES, /* more than a whole solution has */
    TABLE_MOST_BITS = 23,
};

static inline table_entry entry_make(uint64_t number, int64_t presses)
{
    return (uint64_t)presses << CLASS_MOST_RANK | number;
}

static inline uint64_t entry_number(table_entry entry)
{
    return entry & ((UINT64_C(1) << CLASS_MOST_RANK) - 1);
}

static inline int64_t entry_presses(table_entry entry)
{
    return (int64_t)(entry >> CLASS_MOST_RANK);
}

/* Start with the first three fields, and the rest zero. */
typedef struct table {
    const cell_class *cells;
    const orbits *images;
    unsigned bits; /* the list gets about 2^bits entries, and at most twice as many */

    /* Once it is filled. */
    bool is_filled;
    int64_t least;     /* no entry has fewer presses */
    int64_t limit;     /* the list has exactly the entries with fewer presses than this */
    table_entry *list; /* by rising presses; those with as many are in no particular order */
    size_t *starts;    /* see table_count_below */
    int64_t last_start;

    /* On the way, the list is unsorted, and may have entries past last_start that no longer count.
     */
    size_t used;
    uint64_t next_part;
} table;

/* Fills the list, or carries on with that. Returns false if the search must end or has passed
 * `until`. */
bool table_fill(table *self, search *run, uint64_t until);

/* Empties the list. */
void table_release(table *self);

/* About the work of going through the whole table. */
uint64_t table_work(const table *self);

/* The bytes that table_save writes, or a few more. */
size_t table_saved_size(const table *self);

/* A list keeps its order through these, and may be unfinished. An empty table loads, and needs
 * table_fill afterwards. */
void table_save(const table *self, archive *state);
void table_load(table *self, search *run, archive_reader *state);

/* How many entries of the list have fewer presses than this, which may be any number. */
static inline size_t table_count_below(const table *self, int64_t presses)
{
    if (presses <= self->least)
        return 0;
    return self->starts[presses < self->last_start ? presses : self->last_start];
}

/* A table is read in *parts*, each of which makes one task for a crew. */
uint64_t table_part_count(const table *self);

/* It is large, so leave it to table_start to fill. */
typedef struct table_reader {
    sheet_reader scores;
    const table *source;
    uint64_t next_sheet, end;
    unsigned rivals; /* of the current sheet */
    uint64_t work;   /* so far */
} table_reader;

/* Starts on the entries with fewer than `limit` presses in one part. */
void table_start(table_reader *self, const table *source, const kernels *cpu, uint64_t part,
                 int64_t limit);

enum { TABLE_READ_SIZE = 1024 };

/* Lists more of them, and returns how many. That is 0 at the end. */
size_t table_read(table_reader *self, table_entry entries[TABLE_READ_SIZE]);

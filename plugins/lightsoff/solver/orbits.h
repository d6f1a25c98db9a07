/* What a board's symmetries do to the tables of classes.h.
 *
 * A symmetry takes each class to a class, and so entries to entries with as many presses. Of the
 * classes that are images of each other, the first is their *source*, and only it needs a table.
 * Some symmetries take the source to itself. They sort its entries into *orbits*, and the table
 * needs only the *leader* of each: the entry with the lowest number.
 *
 * A bit of an entry's number says whether a pivot cell has changed, so a symmetry is an affine map
 * of those numbers. Tables are computed a sheet at a time, and a sheet fixes all but the low bits.
 * split.h gives the high bits to cells that are each other's images. Then the high bits of an
 * entry's image depend on the sheet alone, and most sheets are seen at a glance to hold no leader.
 */
#pragma once

#include "split.h"

/* Numbers are mapped a digit at a time. */
enum {
    ENTRY_DIGIT_BITS = 4,
    ENTRY_DIGIT_VALUES = 1 << ENTRY_DIGIT_BITS,
    ENTRY_MOST_DIGITS = CLASS_MOST_RANK / ENTRY_DIGIT_BITS,
};

typedef struct entry_map {
    /* An image is the sum modulo 2 of the offset and a term for each digit. */
    uint64_t offset, terms[ENTRY_MOST_DIGITS][ENTRY_DIGIT_VALUES];
    uint64_t settled; /* the run of top bits that is the same for all the images of a sheet */
} entry_map;

/* Of one class. */
typedef struct orbits {
    unsigned source;
    unsigned count; /* of maps; no orbit is larger */
    /* From the source's entries to this class's. In a source, the first is the identity. */
    entry_map maps[MOST_SYMMETRIES];
} orbits;

void orbits_find(orbits *self, const coset *solutions, const cell_class classes[CLASS_COUNT],
                 unsigned kind);

/* Lists this class's entries that a leader of the source stands for, and returns how many. */
unsigned orbits_expand(const orbits *self, uint64_t leader, uint64_t members[MOST_SYMMETRIES]);

/* In a source: whether a sheet may hold leaders. If so, *rivals has a bit for each map that may
 * still take one of its entries to a lower one. */
bool orbits_judge_sheet(const orbits *self, uint64_t sheet_number, unsigned *rivals);

/* Whether an entry of a sheet with these rivals is a leader. */
bool orbits_leads(const orbits *self, unsigned rivals, uint64_t entry);

/* The best solution so far of each board of a puzzle, one after another. A board's *place* is where
 * its part begins, and the first is 0. The bytes mean the same on every machine. */
#pragma once

#include "puzzle.h"

typedef struct ledger {
    const puzzle *task;
    bool keeps_proofs; /* of boards that have no solution */
    uint8_t *bytes;    /* release them with free */
    size_t size;
} ledger;

/* False if memory is short. */
bool ledger_init(ledger *self, const puzzle *task, bool keeps_proofs);

/* The place of the board after this one. */
size_t ledger_next(const ledger *self, size_t place, const board *lights);

void ledger_put(ledger *self, size_t place, const solution *found);

/* What was put there, without the count of solutions. Its cells are the ledger's. */
solution ledger_get(const ledger *self, size_t place, const board *lights);

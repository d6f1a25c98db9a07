/* A job's checkpoint: the solver's state on one board, and the solutions of the boards before it.
 *
 *     the solver's bytes | the ledger's | how many those are | the format's version | a seal
 *
 * The numbers are as in solver/archive.h. The seal is a hash of all before it, and of the puzzle
 * and its options. So a checkpoint that is damaged, or is of another puzzle, is never believed. */
#pragma once

#include <puzzled/plugin.h>

#include "solver/archive.h"

typedef struct checkpoint {
    archive_reader search;   /* empty if that board's has not begun */
    archive_reader finished; /* the start of the ledger */
} checkpoint;

/* Reads the job's own. Both parts are empty if it has none, or none that can be trusted. */
checkpoint checkpoint_open(const puzzled_job *job);

/* Completes the solver's bytes, which may be none, and hands them to the host. */
void checkpoint_save(const puzzled_job *job, archive *state, const uint8_t *finished, size_t size);

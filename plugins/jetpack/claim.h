/* An answer that is to be checked, as it was written. Reading it judges nothing but its form. */
#pragma once

#include "common/text.h"
#include "jetpack/format.h"

/* An operation's two numbers, whose meaning depends on the format. */
typedef struct {
    uint64_t first, second;
    const char *place; /* NULL in proto and json */
} claimed_operation;

typedef struct {
    format_id format; /* or FORMAT_UNKNOWN for text in the dialect of a puzzle that shows none */
    text source;      /* unless it is proto */
    bool impossible;
    claimed_operation *operations;
    size_t count;
} claim;

/* Reads the job's answer to a puzzle of some format, and keeps no more than `limit` of its
 * operations. Release it whatever the outcome. */
puzzled_outcome claim_read(claim *self, const puzzled_job *job, format_id puzzle, size_t limit);

void claim_release(claim *self);

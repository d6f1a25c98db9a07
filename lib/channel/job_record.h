/* A job record is one job as a worker gets it: a flat record that memcpy can move. */
#pragma once

#include "base/clock.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum { JOB_SOLVE, JOB_CHECK, JOB_GENERATE } job_call;

enum { JOB_MAX_OPTIONS = 256, JOB_MAX_STRINGS = 64 * 1024 };

/* What a job record is made from. A NULL string is an empty one. */
typedef struct job_input {
    job_call call;
    bool want_progress;
    uint64_t seed;
    nanos deadline;  /* a moment, or 0 for none */
    nanos run_limit; /* of the job's own running time, or 0 for none */
    const char *format, *output_format, *answer_format;
    const char *const *options; /* key, value, key, value, ... */
    size_t option_count;        /* of pairs */
    const void *puzzle, *answer;
    size_t puzzle_size, answer_size;
} job_input;

typedef struct job_record {
    uint64_t size; /* of the whole record; a multiple of 8 */
    uint64_t seed;
    nanos deadline, run_limit;
    uint64_t puzzle_size, answer_size;
    uint32_t strings_size;
    uint16_t option_count;
    uint8_t call;
    bool want_progress;
    /* The format, the output format, the answer format, and each option's key and value, as C
     * strings. Then the puzzle and the answer, each with the padding that plugin.h promises. */
    char strings[];
} job_record;

size_t job_record_strings_size(const job_input *parts);
size_t job_record_size(const job_input *parts);
/* The same, for a caller that knows job_record_strings_size(parts). */
size_t job_record_size_with(const job_input *parts, size_t strings_size);

/* `self` has room for job_record_size(parts) bytes. */
void job_record_write(job_record *self, const job_input *parts);
/* Quicker, where `model` was written from the same parts but for the puzzle, answer and seed. */
void job_record_write_like(job_record *self, const job_record *model, const job_input *parts);

const char *job_record_puzzle(const job_record *self);
const char *job_record_answer(const job_record *self);

/* Whether `room` bytes, which may hold anything, start with a whole record. */
bool job_record_is_sound(const job_record *self, size_t room);

/* Takes a record apart. `parts` points into the record, and into `options`. */
void job_record_read(const job_record *self, job_input *parts,
                     const char *options[2 * JOB_MAX_OPTIONS]);

/* Returns the string at `*at`, and steps to the next. */
const char *job_record_next_string(const char **at);

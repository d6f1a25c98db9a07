/* A job record is one job as a worker gets it: a flat record that memcpy can move. */
#pragma once

#include "base/clock.h"
#include "base/error_text.h"

#include <puzzled/plugin.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum { JOB_SOLVE, JOB_CHECK, JOB_GENERATE } job_call;

enum { JOB_MAX_OPTIONS = 256, JOB_MAX_STRINGS = 64 * 1024, JOB_MAX_FILES = 64 };

/* What a job record is made from. A NULL string is an empty one. */
typedef struct job_input {
    job_call call;
    bool want_progress, want_log;
    uint64_t seed;
    nanos deadline;  /* a moment, or 0 for none */
    nanos run_limit; /* of the job's own running time, or 0 for none */
    const char *format, *output_format, *answer_format;
    const char *const *options; /* key, value, key, value, ... */
    size_t option_count;        /* of pairs */
    const void *puzzle, *answer;
    size_t puzzle_size, answer_size;
    const char *puzzle_name;
    const puzzled_file *files;
    size_t file_count;
} job_input;

/* Room for the lists that a job_input points to. */
typedef struct job_lists {
    const char *options[2 * JOB_MAX_OPTIONS];
    puzzled_file files[JOB_MAX_FILES];
} job_lists;

typedef struct job_record {
    uint64_t size; /* of the whole record; a multiple of 8 */
    uint64_t seed;
    nanos deadline, run_limit;
    uint64_t puzzle_size, answer_size;
    uint32_t strings_size, files_size;
    uint16_t option_count;
    uint8_t file_count, call;
    bool want_progress, want_log;

    /* The daemon fills these in when it hands the record to a worker. */
    bool may_save;
    uint32_t checkpoint_size; /* the worker fetches it; see parcel.h */
    uint32_t threads;         /* 0 leaves that to the host */

    /* The format, the output format, the answer format, the puzzle's name, and each option's key
     * and value, as C strings. Then the puzzle and the answer, each with the padding that plugin.h
     * promises. Then each file's 32-bit size, its name as a C string, its bytes and a NUL. */
    char strings[];
} job_record;

/* Whether the puzzle's name and the files' are plain file names that all differ. */
bool job_input_check_names(const job_input *parts, error_text *why);

size_t job_record_strings_size(const job_input *parts);
size_t job_record_size(const job_input *parts);
/* The same, for a caller that knows job_record_strings_size(parts). */
size_t job_record_size_with(const job_input *parts, size_t strings_size);

/* `self` has room for job_record_size(parts) bytes. */
void job_record_write(job_record *self, const job_input *parts);
/* Quicker, where `model` was written from the same parts but for the puzzle, answer and seed. */
void job_record_write_like(job_record *self, const job_record *model, const job_input *parts);

const char *job_record_puzzle_name(const job_record *self);
const char *job_record_puzzle(const job_record *self);
const char *job_record_answer(const job_record *self);

/* Whether `room` bytes, which may hold anything, start with a whole record. */
bool job_record_is_sound(const job_record *self, size_t room);

/* Takes a record apart. `parts` points into the record, and into `lists`. */
void job_record_read(const job_record *self, job_input *parts, job_lists *lists);
/* The same for its files alone. False if they do not fill their room, as in no sound record. */
bool job_record_read_files(const job_record *self, puzzled_file files[JOB_MAX_FILES]);

/* The threads that this value of the option `threads` asks for: 1 for NULL or for nonsense. */
uint32_t job_threads_asked(const char *value);

/* Returns the string at `*at`, and steps to the next. */
const char *job_record_next_string(const char **at);

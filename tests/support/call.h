/* Runs one job in this process, through the worker's own host table. For tests, fuzz targets and
 * benchmarks that link a plugin's objects. */
#pragma once

#include <puzzled/plugin.h>

typedef enum { CALL_SOLVE, CALL_CHECK, CALL_GENERATE } call_kind;

/* Any field may be left zero. */
typedef struct {
    call_kind kind;
    const char *puzzle;
    size_t puzzle_size; /* 0 if it is a C string */
    const char *format;
    const char *output_format;
    const char *answer;
    size_t answer_size; /* 0 if it is a C string */
    const char *answer_format;
    const char *const *options; /* key, value, key, value, ..., NULL */
    uint64_t seed;
    unsigned timeout_ms; /* should_stop turns true after this long; 0: never */
} call;

/* Its pointers are never NULL, and live until the next call_plugin. */
typedef struct {
    puzzled_outcome outcome;
    const char *data; /* followed by a NUL */
    size_t size;
    const char *format;
    const char *message;
    uint64_t line, column; /* 0 unless the message names a place */
    uint64_t steps;
    bool optimal, stopped_early;
    size_t warning_count;
    const char *first_warning;
    uint64_t solve_ns;
} call_result;

/* Runs the plugin's init before its first job. */
call_result call_plugin(const puzzled_plugin *plugin, const call *request);

/* A detail of the last result, or NULL. */
const char *call_detail(const char *key);

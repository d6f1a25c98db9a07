/* A report is how one job ended, or an answer that it has published: the facts, the plugin's
 * output, and then the notes as C strings. The notes are the message, the format, the warnings,
 * and each detail's key and value. */
#pragma once

#include "base/clock.h"
#include "base/error_text.h"

#include <puzzled/plugin.h>

enum {
    REPORT_MAX_WARNINGS = 16,
    REPORT_MAX_DETAILS = 16,
    REPORT_MAX_NOTES = (2 + REPORT_MAX_WARNINGS + 2 * REPORT_MAX_DETAILS) * ERROR_TEXT_SIZE,
};

typedef struct report_facts {
    uint64_t data_size;
    uint64_t steps;
    double objective, bound; /* finite, if the report has them */
    nanos started, duration;
    nanos cpu_time;       /* 0 for a short job of a library */
    uint64_t peak_memory; /* of a program's own processes */
    uint64_t line, column;
    uint32_t notes_size;
    uint32_t outcome; /* a puzzled_outcome */
    uint8_t input;    /* the puzzled_input that line and column point into, or 0 */
    uint8_t optimal, stopped_early, binary;
    uint8_t has_objective, has_bound;
    uint8_t sense; /* a puzzled_sense */
    uint8_t warning_count, detail_count;
} report_facts;

/* A report that has been checked. Only `data` is still in the worker's reach. */
typedef struct report {
    report_facts facts;
    const char *data;
    char *message, *format;
    char *warnings[REPORT_MAX_WARNINGS];
    struct {
        char *key, *value;
    } details[REPORT_MAX_DETAILS];
    char notes[REPORT_MAX_NOTES];
} report;

static inline bool outcome_has_result(uint32_t outcome)
{
    return outcome == PUZZLED_OK || outcome == PUZZLED_UNSOLVABLE ||
           outcome == PUZZLED_WRONG_ANSWER;
}

/* A job that takes this long has its CPU time and its memory measured. */
#define REPORT_COSTS_FROM (10 * MILLISECOND)

static inline bool objective_is_better(double value, double than, uint32_t sense)
{
    return sense == PUZZLED_MINIMIZE ? value < than : sense == PUZZLED_MAXIMIZE && value > than;
}

/* Of the whole record; a multiple of 8. */
size_t report_size(const report_facts *facts);

/* Reads the record at the start of `room` bytes, which may hold anything and may be changing.
 * Returns false if it is not a report with at most `max_data` bytes of output. Otherwise all the
 * strings are valid UTF-8. */
bool report_read(report *self, const char *record, size_t room, size_t max_data);

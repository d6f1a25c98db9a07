/* The daemon's log, on standard error: one line for each event, with its time and level, as text or
 * as a JSON object. Control characters are escaped and bytes that are not UTF-8 become '?', so no
 * text from a client or a plugin can start a line of its own.
 *
 * Any thread may log, and none waits for the log's reader: see log_sink.h. */
#pragma once

#include "base/clock.h"
#include "base/error_text.h"

typedef enum { LOG_LEVEL_ERROR, LOG_LEVEL_WARNING, LOG_LEVEL_INFO, LOG_LEVEL_DEBUG } log_level;
typedef enum { LOG_FORMAT_TEXT, LOG_FORMAT_JSON } log_format;

bool log_level_named(const char *name, log_level *level);
bool log_format_named(const char *name, log_format *format);

/* Lines that are waiting for the reader at exit() get a second to leave. Before _exit(), call
 * log_drain for that. */
void log_start(log_level most_verbose, log_format format);
void log_drain(void);

/* How many lines have been lost, because the reader was too slow or the write failed. */
uint64_t log_dropped_lines(void);

bool log_shows(log_level level);

/* A named value beside a line's message. In JSON it is a member of the object. In text it follows
 * the message, as name="text" or name=12, unless it is marked as already in the message:
 *
 *     log_field fields[] = {{"job", .number = 12, .is_in_message = true}, {"tag", .text = tag}};
 *
 * A field whose text is empty is left out. */
typedef struct log_field {
    const char *name; /* not "time", "level" or "message" */
    const char *text; /* NULL for a number */
    int64_t number;
    bool is_in_message;
} log_field;

void log_write_fields(log_level level, const log_field *fields, size_t count, const char *format,
                      ...) PRINTF_LIKE(4);

#define log_write(level, ...) log_write_fields(level, NULL, 0, __VA_ARGS__)
#define log_error(...) log_write(LOG_LEVEL_ERROR, __VA_ARGS__)
#define log_warning(...) log_write(LOG_LEVEL_WARNING, __VA_ARGS__)
#define log_info(...) log_write(LOG_LEVEL_INFO, __VA_ARGS__)

/* Holds a source of lines to 100 a second. It starts as zero. */
typedef struct log_throttle {
    nanos since;
    unsigned lines;
} log_throttle;

/* Whether to log a line now. The first line that is held back is replaced by a notice. */
bool log_throttle_allows(log_throttle *self, nanos now, const char *source);

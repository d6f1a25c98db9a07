/* The daemon's log, on standard error: one line for each event, with its time and level. Control
 * characters are escaped and bytes that are not UTF-8 become '?', so no text from a client or a
 * plugin can start a line of its own. */
#pragma once

#include "base/clock.h"
#include "base/error_text.h"

typedef enum { LOG_LEVEL_ERROR, LOG_LEVEL_WARNING, LOG_LEVEL_INFO, LOG_LEVEL_DEBUG } log_level;

bool log_level_named(const char *name, log_level *level);

/* Lines are buffered from here on, until log_flush. */
void log_start(log_level most_verbose);
void log_flush(void);

bool log_shows(log_level level);
void log_write(log_level level, const char *format, ...) PRINTF_LIKE(2);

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

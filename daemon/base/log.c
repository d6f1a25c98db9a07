#include "base/log.h"

#include <stdio.h>
#include <string.h>

enum { LINES_A_SECOND = 100 };

static const char *const level_names[] = {"error", "warning", "info", "debug"};
static log_level shown = LOG_LEVEL_WARNING;

bool log_level_named(const char *name, log_level *level)
{
    for (*level = LOG_LEVEL_ERROR; *level <= LOG_LEVEL_DEBUG; ++*level)
        if (strcmp(name, level_names[*level]) == 0)
            return true;
    return false;
}

void log_start(log_level most_verbose)
{
    static char buffer[16 * 1024];
    shown = most_verbose;
    setvbuf(stderr, buffer, _IOFBF, sizeof buffer);
}

void log_flush(void)
{
    fflush(stderr);
}

bool log_shows(log_level level)
{
    return level <= shown;
}

static void put_escaped(const char *line)
{
    for (const unsigned char *at = (const unsigned char *)line; *at; at++) {
        if (at[0] == 0xc2 && at[1] < 0xa0) /* U+0080 to U+009F, the C1 controls */
            fprintf(stderr, "\\x%02x", *++at);
        else if (*at < ' ' || *at == 0x7f)
            fprintf(stderr, "\\x%02x", *at);
        else
            putc_unlocked(*at, stderr);
    }
}

void log_write(log_level level, const char *format, ...)
{
    if (!log_shows(level))
        return;
    error_text line;
    va_list args;
    va_start(args, format);
    error_text_vset(&line, format, args);
    va_end(args);
    utf8_mend(line.chars, strlen(line.chars));

    struct timespec now;
    struct tm utc;
    char stamp[32];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(stamp, sizeof stamp, "%FT%T", gmtime_r(&now.tv_sec, &utc));

    flockfile(stderr);
    fprintf(stderr, "%s.%03ldZ %s: ", stamp, now.tv_nsec / 1000000, level_names[level]);
    put_escaped(line.chars);
    putc_unlocked('\n', stderr);
    funlockfile(stderr);
}

bool log_throttle_allows(log_throttle *self, nanos now, const char *source)
{
    if (now - self->since >= SECOND)
        *self = (log_throttle){.since = now};
    if (self->lines++ == LINES_A_SECOND)
        log_info("%s: more than %d lines in a second; the rest are left out", source,
                 LINES_A_SECOND);
    return self->lines <= LINES_A_SECOND;
}

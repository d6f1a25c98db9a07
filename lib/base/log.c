#include "base/log.h"

#include "base/alloc.h"
#include "base/log_sink.h"

#include <inttypes.h>
#include <jansson.h>

enum { LINES_A_SECOND = 100 };

static const char *const level_names[] = {"error", "warning", "info", "debug"};
static log_level shown = LOG_LEVEL_WARNING;
static log_format written_as = LOG_FORMAT_TEXT;

typedef struct event {
    char time[40];
    const char *level;
    error_text message;
    const log_field *fields;
    size_t field_count;
} event;

bool log_level_named(const char *name, log_level *level)
{
    for (*level = LOG_LEVEL_ERROR; *level <= LOG_LEVEL_DEBUG; ++*level)
        if (strcmp(name, level_names[*level]) == 0)
            return true;
    return false;
}

bool log_format_named(const char *name, log_format *format)
{
    *format = strcmp(name, "json") == 0 ? LOG_FORMAT_JSON : LOG_FORMAT_TEXT;
    return *format == LOG_FORMAT_JSON || strcmp(name, "text") == 0;
}

static void report_gap(uint64_t lines)
{
    log_field count = {"dropped_lines", .number = (int64_t)lines, .is_in_message = true};
    log_write_fields(LOG_LEVEL_WARNING, &count, 1,
                     "%" PRIu64 " lines were dropped, because the log's reader did not keep up",
                     lines);
}

void log_start(log_level most_verbose, log_format format)
{
    shown = most_verbose;
    written_as = format;
    log_sink_start(report_gap);
    atexit(log_drain);
}

void log_drain(void)
{
    log_sink_drain();
}

uint64_t log_dropped_lines(void)
{
    return log_sink_dropped();
}

bool log_shows(log_level level)
{
    return level <= shown;
}

static const char *mended(error_text *text)
{
    utf8_mend(text->chars, strlen(text->chars));
    return text->chars;
}

static const char *text_of(const log_field *field, error_text *room)
{
    error_text_set(room, "%s", field->text);
    return mended(room);
}

/* The characters in `special` get a backslash. */
static void put_escaped(FILE *out, const char *text, const char *special)
{
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (at[0] == 0xc2 && at[1] < 0xa0) /* U+0080 to U+009F, the C1 controls */
            fprintf(out, "\\x%02x", *++at);
        else if (*at < ' ' || *at == 0x7f)
            fprintf(out, "\\x%02x", *at);
        else if (strchr(special, *at))
            fprintf(out, "\\%c", *at);
        else
            putc_unlocked(*at, out);
    }
}

static void put_text(FILE *out, const event *what)
{
    fprintf(out, "%s %s: ", what->time, what->level);
    put_escaped(out, what->message.chars, "");
    for (size_t i = 0; i < what->field_count; i++) {
        const log_field *field = &what->fields[i];
        error_text room;
        if (field->is_in_message)
            continue;
        if (!field->text) {
            fprintf(out, " %s=%" PRId64, field->name, field->number);
        } else if (*field->text) {
            fprintf(out, " %s=\"", field->name);
            put_escaped(out, text_of(field, &room), "\"\\");
            putc_unlocked('"', out);
        }
    }
}

static void put_json(FILE *out, const event *what)
{
    json_t *object = must(json_pack("{ss ss ss}", "time", what->time, "level", what->level,
                                    "message", what->message.chars));
    for (size_t i = 0; i < what->field_count; i++) {
        const log_field *field = &what->fields[i];
        error_text room;
        if (!field->text)
            json_object_set_new(object, field->name, json_integer(field->number));
        else if (*field->text)
            json_object_set_new(object, field->name, json_string(text_of(field, &room)));
    }
    /* As ASCII, since some readers end a line at U+0085 or U+2028. */
    json_dumpf(object, out, JSON_COMPACT | JSON_ENSURE_ASCII);
    json_decref(object);
}

static void stamp(event *what)
{
    struct timespec now;
    struct tm utc;
    clock_gettime(CLOCK_REALTIME, &now);
    size_t length = strftime(what->time, sizeof what->time, "%FT%T", gmtime_r(&now.tv_sec, &utc));
    snprintf(what->time + length, sizeof what->time - length, ".%03ldZ", now.tv_nsec / MILLISECOND);
}

void log_write_fields(log_level level, const log_field *fields, size_t count, const char *format,
                      ...)
{
    if (!log_shows(level))
        return;
    event what = {.level = level_names[level], .fields = fields, .field_count = count};
    stamp(&what);
    va_list args;
    va_start(args, format);
    error_text_vset(&what.message, format, args);
    va_end(args);
    mended(&what.message);

    char *line;
    size_t size;
    FILE *out = must(open_memstream(&line, &size));
    (written_as == LOG_FORMAT_JSON ? put_json : put_text)(out, &what);
    putc_unlocked('\n', out);
    if (fclose(out) == 0 && line)
        log_sink_put(line, size);
    free(line);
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

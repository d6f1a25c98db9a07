/* Messages about a place in a text. */
#include <stdarg.h>
#include <stdio.h>

#include "common/text.h"
#include "common/utf8.h"

enum { MAX_MESSAGE_SIZE = 1000, MAX_FOUND_SIZE = 32 };

puzzled_outcome text_fail(const text *self, puzzled_outcome outcome, const char *place,
                          const char *format, ...)
{
    if (self->quiet)
        return outcome;
    char message[MAX_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    if (self->option)
        return self->job->host->fail(self->job, outcome, "option %s: %s", self->option, message);
    uint64_t line = 1, column = 1;
    const char *at = self->start;
    for (const char *end; (end = memchr(at, self->newline, (size_t)(place - at))); at = end + 1)
        line++;
    for (; at < place; at++)
        column += !utf8_continues(*at);
    return self->job->host->fail_at(self->job, outcome, self->input, line, column, "%s", message);
}

static bool ends_line(const text *self, const char *place)
{
    const char *next = place + strspn(place, self->newline == '\n' ? " \t\r" : " \t");
    return next >= self->end || *next == self->newline;
}

/* Names the character at a place, in `buffer` if there is no fixed name for it. */
static const char *describe(const text *self, const char *place, char buffer[MAX_FOUND_SIZE])
{
    if (place >= self->end && self->option)
        return "its end";
    if (place >= self->end)
        return self->input == PUZZLED_IN_PUZZLE ? "the end of the puzzle" : "the end of the answer";
    if (ends_line(self, place))
        return "the end of the line";
    if (*place == ' ' || *place == '\t')
        return *place == ' ' ? "a space" : "a tab";

    uint32_t code;
    int size = (int)utf8_decode(place, &code);
    if (code < ' ' || (code >= 0x7F && code <= 0xA0))
        snprintf(buffer, MAX_FOUND_SIZE, "U+%04X", code);
    else if (size == 1)
        snprintf(buffer, MAX_FOUND_SIZE, "'%c'", *place);
    else
        snprintf(buffer, MAX_FOUND_SIZE, "'%.*s' (U+%04X)", size, place, code);
    return buffer;
}

puzzled_outcome text_expected(const text *self, const char *place, const char *format, ...)
{
    if (self->quiet)
        return PUZZLED_INVALID_INPUT;
    uint32_t code;
    if (!utf8_decode(place, &code))
        return text_fail(self, PUZZLED_INVALID_INPUT, place,
                         "found the byte 0x%02X, expected UTF-8 text; save the file as UTF-8",
                         (unsigned char)*place);

    /* Lines that have run together are the cause of whatever else looks wrong in them. */
    const char *line_break = place + strcspn(place, "\r\n");
    if (*line_break == '\r' && !ends_line(self, line_break))
        return text_fail(
            self, PUZZLED_INVALID_INPUT, line_break,
            "found a carriage return alone, expected LF or CRLF, as elsewhere in the text");

    char expected[MAX_MESSAGE_SIZE], found[MAX_FOUND_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(expected, sizeof expected, format, arguments);
    va_end(arguments);
    return text_fail(self, PUZZLED_INVALID_INPUT, place, "found %s, expected %s",
                     describe(self, place, found), expected);
}

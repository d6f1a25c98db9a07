/* A job's text as lines, however it was saved: with a BOM, any line ending, blank lines, blanks
 * around a line, or the empty cells that a spreadsheet pads it with.
 *
 * A clean file pays nothing for this. Lines point into the input, and places are pointers: their
 * line and column are counted only for an error. Nor is the encoding checked up front: a byte that
 * is not UTF-8 is no symbol of any puzzle, and the error that it causes names the encoding. */
#pragma once

#include <puzzled/plugin.h>
#include <string.h>

/* A position in one input. Copy it to look ahead, or to try a reading. */
typedef struct {
    const puzzled_job *job;
    puzzled_input input;
    const char *option;      /* if not NULL, the text is this option's value instead */
    const char *start, *end; /* all of it, without its BOM; PUZZLED_INPUT_PADDING bytes follow */
    const char *at;          /* what is still to be read */
    char newline;            /* LF, or CR in a text that has no LF */
    bool quiet;
} text;

/* A copy to try a reading on: its failures return without a message. */
static inline text text_quiet(const text *self)
{
    text copy = *self;
    copy.quiet = true;
    return copy;
}

/* A line without its ending, or any part of one. */
typedef struct {
    const char *start, *end;
} text_line;

static inline size_t text_line_size(text_line line)
{
    return (size_t)(line.end - line.start);
}

static inline bool text_holds(text_line line, char c)
{
    return memchr(line.start, c, text_line_size(line));
}

static inline bool text_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Whether a byte is ASCII, and neither a blank nor a control character. */
static inline bool text_is_visible(char c)
{
    return (signed char)c > ' ';
}

static inline const char *text_skip_digits(const char *at)
{
    while (text_is_digit(*at))
        at++;
    return at;
}

/* Takes the digits at a place, if any. A number that is too large reads as UINT64_MAX. */
static inline uint64_t text_take_number(const char **at)
{
    uint64_t number = 0;
    for (; text_is_digit(**at); ++*at) {
        if (__builtin_mul_overflow(number, 10, &number) ||
            __builtin_add_overflow(number, **at - '0', &number))
            number = UINT64_MAX;
    }
    return number;
}

/* Whether a byte parts the cells of a spreadsheet's row. */
static inline bool text_is_mark(char c)
{
    return c == ',' || c == ';';
}

/* The slow half of text_blank_size. */
size_t text_wide_blank_size(const char *at);

/* The bytes of the blank at a place, or 0: a tab, or a space of any kind, such as no-break. */
static inline size_t text_blank_size(const char *at)
{
    return (unsigned char)*at < 0x80 ? *at == ' ' || *at == '\t' : text_wide_blank_size(at);
}

static inline const char *text_skip_blanks(const char *at)
{
    for (size_t size; (size = text_blank_size(at));)
        at += size;
    return at;
}

/* Steps over blanks and line endings. */
static inline const char *text_skip_space(const char *at)
{
    while (!text_is_visible(*at) && (at = text_skip_blanks(at), *at == '\r' || *at == '\n'))
        at++;
    return at;
}

/* Whether to give up reading at this place, because the job must end. The first megabyte takes no
 * time to speak of, so a small puzzle always gets as far as its first solution. */
static inline bool text_should_stop(const text *self, const char *place)
{
    return place - self->start > 1 << 20 && self->job->host->should_stop(self->job);
}

/* "puzzle" or "answer". */
static inline const char *text_name(const text *self)
{
    return self->input == PUZZLED_IN_PUZZLE ? "puzzle" : "answer";
}

/* Starts on the job's puzzle or answer. Refuses UTF-16 and UTF-32. */
puzzled_outcome text_open(text *self, const puzzled_job *job, puzzled_input input);

/* Starts on a copy of an option's value, which PUZZLED_INPUT_PADDING zero bytes follow. */
void text_open_option(text *self, const puzzled_job *job, const char *name, const char *copy);

/* Takes the next line as it stands, even an empty one. False at the end. */
bool text_next_raw_line(text *self, text_line *line);

/* A line without the blanks and the empty cells around it. */
text_line text_unpadded(text_line line);

/* Takes the next line that holds anything, unpadded. At the end it returns false, with an empty
 * line there. */
bool text_next_line(text *self, text_line *line);

/* A part of a text, without the blanks around it and the line ends after it. */
text_line text_trimmed(const char *start, const char *end);

/* Whether the rest of a line, from a place on, is this word in either case. */
bool text_starts_word(const char *at, const char *word);

/* Takes the next line if it is this word, in either case. */
bool text_take_word(text *self, const char *word);

/* Reads a line of exactly `count` whole numbers, parted by blanks, a comma or a semicolon. One that
 * is too large reads as UINT64_MAX. `what` ends the message "expected ...". */
puzzled_outcome text_numbers(const text *self, text_line line, uint64_t *numbers, size_t count,
                             const char *what);

/* strtod, with a point for decimals whatever locale a plugin has set. */
double text_decimal(const char *at, char **end);

/* Fails unless only blank lines are left. `what` ends the message "expected ...". */
puzzled_outcome text_expect_end(text *self, const char *what);

/* Fails with a message about a place in the text, and returns `outcome`. */
puzzled_outcome text_fail(const text *self, puzzled_outcome outcome, const char *place,
                          const char *format, ...) PUZZLED_PRINTF(4);

/* Fails as PUZZLED_INVALID_INPUT with "found <what is at the place>, expected <format>". */
puzzled_outcome text_expected(const text *self, const char *place, const char *format, ...)
    PUZZLED_PRINTF(3);

/* Reads a job's text as people save it: with a BOM, any line ending, blank lines, blanks around
 * lines, a title, separators between cells, or quotes around every cell.
 *
 * A clean file pays nothing for this. Lines point into the input, and places are pointers: their
 * line and column are counted only for an error. Nor is the encoding checked up front: a byte that
 * is not UTF-8 is no symbol of any puzzle, and the error that it causes names the encoding. */
#pragma once

#include <puzzled/plugin.h>

/* A position in one input. Copy it to look ahead, or to try a reading. */
typedef struct {
    const puzzled_job *job;
    puzzled_input input;
    const char *start, *end; /* the whole input, without its BOM */
    const char *at;          /* what is still to be read */
    char newline;            /* LF, or CR in a text that has no LF */
    bool quiet;              /* set it on a copy: failures then return without a message */
    /* Set it if the number of lines is known, so that a lost one shows anyway. A line of nothing
     * but separators, which is a spreadsheet's empty row, then counts as blank. */
    bool counted;
} text;

/* A line without its ending and the blanks around it, or any part of one. */
typedef struct {
    const char *start, *end;
    bool after_blank; /* blank lines came straight before it */
    bool quoted;      /* it has lost a quote at each end, so "0","1" has become 0","1 */
} text_line;

static inline size_t text_line_size(text_line line)
{
    return (size_t)(line.end - line.start);
}

static inline bool text_is_blank(char c)
{
    return c == ' ' || c == '\t';
}

/* Whether a byte may be part of what stands between two cells. */
static inline bool text_parts_cells(char c)
{
    return text_is_blank(c) || c == ',' || c == ';' || c == '"';
}

/* Steps over blanks and line endings. */
static inline const char *text_skip_space(const char *at)
{
    while (text_is_blank(*at) || *at == '\r' || *at == '\n')
        at++;
    return at;
}

static inline bool text_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Whether to give up reading at this place, because the job must end. The first megabyte takes no
 * time to speak of, so a small puzzle always gets as far as its first solution. */
static inline bool text_should_stop(const text *self, const char *place)
{
    return place - self->start > 1 << 20 && self->job->host->should_stop(self->job);
}

/* Starts on the job's puzzle or answer. Refuses UTF-16 and UTF-32. */
puzzled_outcome text_open(text *self, const puzzled_job *job, puzzled_input input);

/* Skips the titles at this position, with one warning. A title has at least three different
 * letters and something below it. In an answer, IMPOSSIBLE is not a title. */
puzzled_outcome text_skip_titles(text *self);

/* Takes the next line that is not blank. At the end it returns false, with an empty line there. */
bool text_next_line(text *self, text_line *line);

/* A line without the empty cells that a spreadsheet pads it with. It is for lines whose length is
 * known, since elsewhere an empty cell may be a lost one. */
text_line text_unpadded(text_line line);

/* Whether a line is this word, in either case. */
bool text_line_is(text_line line, const char *word);

/* Reads a line of exactly `count` whole numbers, parted by blanks, a comma or a semicolon. One that
 * is too large reads as UINT64_MAX. `what` ends the message "expected ...". */
puzzled_outcome text_numbers(const text *self, text_line line, uint64_t *numbers, size_t count,
                             const char *what);

/* Fails unless only blank lines are left. `what` ends the message "expected ...". */
puzzled_outcome text_expect_end(text *self, const char *what);

/* Whether a separator follows a row's first character. If not, the line itself is the row's cells,
 * and a separator further on is a wrong symbol. */
bool text_is_separated(text_line row);

/* Copies the cells of a separated row, each one character, to `cells`, which has room for the
 * whole line, and gives their size in bytes. Fails unless one kind of separator parts them all. */
puzzled_outcome text_join_cells(const text *self, text_line row, char *cells, size_t *size);

/* The place of the byte at `offset` in a row's cells, joined or not; past them, the row's end. */
const char *text_cell_place(text_line row, size_t offset);

/* Fails with a message about a place in the text, and returns `outcome`. */
puzzled_outcome text_fail(const text *self, puzzled_outcome outcome, const char *place,
                          const char *format, ...) PUZZLED_PRINTF(4);

/* Fails as PUZZLED_INVALID_INPUT with "found <what is at the place>, expected <format>". */
puzzled_outcome text_expected(const text *self, const char *place, const char *format, ...)
    PUZZLED_PRINTF(3);

#include "read/readings.h"

#include "common/try.h"
#include "common/utf8.h"
#include "read/grid.h"

enum { LINES_TO_COMPARE = 3 };

static const char *name_of(reading way)
{
    if (way == READING_CODECHEF)
        return "codechef";
    return way == READING_SIZED ? "a grid with a size line" : "bare rows";
}

/* No size is 0 or starts with it: otherwise the row 01, above a row that was cut to one cell,
 * would be the size of a 1 x 1 board. */
static puzzled_outcome read_sizes(const text *source, text_line line, uint64_t *sizes, size_t count,
                                  const char *what)
{
    line = text_unpadded(line);
    for (const char *at = line.start; at < line.end && (count > 1 || at == line.start); at++) {
        if (*at == '0' && (at == line.start || !text_is_digit(at[-1])))
            return text_expected(source, at, "%s, from 1 up and with no leading 0", what);
    }
    return text_numbers(source, line, sizes, count, what);
}

/* Reads `n` or `rows columns`. */
static puzzled_outcome read_size_line(const text *source, text_line line, uint64_t size[2])
{
    const char *at = line.start;
    while (at < line.end && text_is_digit(*at))
        at++;
    size_t count = at < text_unpadded(line).end ? 2 : 1;
    TRY(read_sizes(source, line, size, count, "the size, as `n` or `rows columns`"));
    size[1] = size[count - 1];
    return PUZZLED_OK;
}

static puzzled_outcome read_codechef(builder *self, size_t *count)
{
    if (!self->symbols.lit_is_named) {
        self->symbols.off = '0';
        self->symbols.lit = '1';
    }
    text_line line;
    uint64_t boards = 0, side = 0;
    text_next_line(&self->text, &line);
    TRY(read_sizes(&self->text, line, &boards, 1, "the number of boards"));
    for (*count = 0; *count < boards; ++*count) {
        if (!text_next_line(&self->text, &line))
            return text_expected(&self->text, line.start, "board %zu of %" PRIu64, *count + 1,
                                 boards);
        TRY(read_sizes(&self->text, line, &side, 1, "the size of a board"));
        TRY(builder_begin_sized(self, side, side, line.start));
        TRY(grid_read_lines(self));
    }
    return text_expect_end(&self->text, "nothing after the last board that the first line counts");
}

static puzzled_outcome read_sized(builder *self)
{
    text_line line;
    uint64_t size[2] = {0};
    text_next_line(&self->text, &line);
    TRY(read_size_line(&self->text, line, size));
    TRY(builder_begin_sized(self, size[0], size[1], line.start));
    return grid_read_rest(self);
}

/* With enough states `3 2` is a row, but not above rows without separators: there it is a size,
 * and a board that disagrees with it is damaged. */
static puzzled_outcome read_bare(builder *self)
{
    text ahead = self->text;
    text_line first, second;
    uint64_t size[2] = {0};
    if (self->symbols.states > 2 && ahead.quiet && text_next_line(&ahead, &first) &&
        text_next_line(&ahead, &second) && text_is_separated(first) && !text_is_separated(second) &&
        read_size_line(&ahead, first, size) == PUZZLED_OK)
        return PUZZLED_INVALID_INPUT;
    builder_begin(self);
    return grid_read_rest(self);
}

static puzzled_outcome read_as(builder *self, reading way, shelf *found)
{
    *found = (shelf){way, self->store->size, 1};
    self->text.counted = way != READING_BARE;
    if (way == READING_CODECHEF)
        return read_codechef(self, &found->count);
    return way == READING_SIZED ? read_sized(self) : read_bare(self);
}

puzzled_outcome readings_try(const builder *start, reading way, shelf *found)
{
    builder attempt = *start;
    attempt.text.quiet = true;
    puzzled_outcome outcome = read_as(&attempt, way, found);
    if (outcome != PUZZLED_OK)
        start->store->size = found->place;
    return outcome;
}

static size_t count_cells(text_line line)
{
    size_t count = 0;
    for (const char *at = line.start; at < line.end; at++)
        count += !text_parts_cells(*at) && !utf8_continues(*at);
    return count;
}

/* Whether the next line looks more like a size than like a row: it does if the lines below are as
 * wide as it says, and does not if they are laid out as it is. */
static bool resembles_size(text source, bool in_doubt)
{
    text_line line, below;
    uint64_t size[2] = {0};
    text_next_line(&source, &line);
    if (read_size_line(&source, line, size) != PUZZLED_OK)
        return false;
    for (int i = 0; i < LINES_TO_COMPARE && text_next_line(&source, &below); i++) {
        if (count_cells(below) == size[1])
            return true;
        if (count_cells(below) == count_cells(line) &&
            text_is_separated(below) == text_is_separated(line))
            in_doubt = false;
    }
    return in_doubt;
}

static reading guess_reading(text source)
{
    source.quiet = source.counted = true;
    text below = source;
    text_line first;
    uint64_t boards;
    text_next_line(&below, &first);
    size_t size = text_line_size(first);
    bool could_be_row = size > 1 && strspn(first.start, "01") >= size;
    if (read_sizes(&source, first, &boards, 1, "") == PUZZLED_OK &&
        resembles_size(below, !could_be_row))
        return READING_CODECHEF;
    return resembles_size(source, !could_be_row) ? READING_SIZED : READING_BARE;
}

static puzzled_outcome explain(const builder *start, reading first, reading last, shelf *found)
{
    reading guess = guess_reading(start->text);
    builder attempt = *start;
    return read_as(&attempt, guess < first ? first : guess > last ? last : guess, found);
}

/* Spares most bare rows the other two readings: their first row is no size, or as a number it is
 * more than the text could hold. */
static bool starts_with_row(const text *source)
{
    size_t number = 0, left = (size_t)(source->end - source->at);
    for (const char *at = source->at; text_is_digit(*at) && number <= left; at++)
        number = 10 * number + (size_t)(*at - '0');
    return number > left || *source->at == '0';
}

/* Whether an outcome says nothing about the text, so that no other reading would do better. */
static bool is_interruption(puzzled_outcome outcome)
{
    return outcome == PUZZLED_OUT_OF_MEMORY || outcome == PUZZLED_STOPPED;
}

static puzzled_outcome warn_of_others(const builder *start, reading chosen, reading last)
{
    const puzzled_job *job = start->text.job;
    for (reading way = chosen + 1; way <= last; way++) {
        shelf other;
        puzzled_outcome outcome = readings_try(start, way, &other);
        if (is_interruption(outcome))
            return outcome;
        if (outcome == PUZZLED_OK) {
            job->host->warn(job,
                            "read the puzzle as %s, but it also fits as %s; say which with "
                            "--format, and -o header=true or false",
                            name_of(chosen), name_of(way));
            break;
        }
    }
    return PUZZLED_OK;
}

puzzled_outcome readings_choose(const builder *start, reading first, reading last, shelf *found)
{
    bool is_puzzle = start->text.input == PUZZLED_IN_PUZZLE;
    for (reading way = starts_with_row(&start->text) ? READING_BARE : first; way <= last; way++) {
        puzzled_outcome outcome = readings_try(start, way, found);
        if (outcome == PUZZLED_OK && is_puzzle)
            return warn_of_others(start, way, last);
        if (outcome == PUZZLED_OK || is_interruption(outcome))
            return outcome;
        /* Rows that are in order all the way to a limit are rows, whatever the first resembles. */
        if (outcome == PUZZLED_TOO_LARGE && way == READING_BARE)
            first = READING_BARE;
    }
    return explain(start, first, last, found);
}

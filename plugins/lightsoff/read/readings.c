#include "read/readings.h"

#include "common/try.h"

/* No size is 0 or starts with it: otherwise the row 01, above a row that was cut to one cell,
 * would be the size of a 1 x 1 board. */
static puzzled_outcome read_sizes(const text *source, text_line line, uint64_t *sizes, size_t count,
                                  const char *what)
{
    for (const char *at = line.start; at < line.end && (count > 1 || at <= line.start + 1); at++) {
        if (*at == '0' && (at == line.start || !text_is_digit(at[-1])))
            return text_expected(source, at, "%s, from 1 up and with no leading 0", what);
    }
    return text_numbers(source, line, sizes, count, what);
}

/* Reads `n` or `rows columns`. */
static puzzled_outcome read_size_line(const text *source, text_line line, uint64_t size[2])
{
    size_t count = strspn(line.start, "\"0123456789") < text_line_size(line) ? 2 : 1;
    TRY(read_sizes(source, line, size, count, "the size, as `n` or `rows columns`"));
    size[1] = size[count - 1];
    return PUZZLED_OK;
}

typedef enum { NO_SIZE, LIKELY_SIZE, SURE_SIZE } size_evidence;

/* Whether the next line is a size. It surely is if the row below is as wide as it says. Otherwise
 * it likely is, unless it is zeros and ones or is laid out like the line below. */
static size_evidence weigh_size_line(text source)
{
    text_line line, below;
    uint64_t size[2] = {0};
    source.quiet = true;
    text_next_line(&source, &line);
    if (read_size_line(&source, line, size) != PUZZLED_OK)
        return NO_SIZE;
    if (scanner_first_width(source) == size[1])
        return SURE_SIZE;
    size_t length = text_line_size(line);
    bool is_binary = length > 1 && strspn(line.start, "01 \t,;\"") >= length;
    if (text_next_line(&source, &below) && (is_binary || text_line_size(below) == length))
        return NO_SIZE;
    return LIKELY_SIZE;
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
        /* Most texts that are no codechef show it here, by a size that they have no room for. */
        if (self->text.quiet && side <= SOLVER_MAX_SIDE &&
            side * side > (size_t)(self->text.end - self->text.at))
            return PUZZLED_INVALID_INPUT;
        TRY(builder_read_sized(self, side, side, line.start));
    }
    return text_expect_end(&self->text, "nothing after the last board that the first line counts");
}

static puzzled_outcome read_sized(builder *self, size_t *count)
{
    bool may_have_several = self->text.input == PUZZLED_IN_PUZZLE && !self->text.option;
    uint64_t size[2] = {0};
    *count = 0;
    do {
        text_line line;
        text_next_line(&self->text, &line);
        TRY(read_size_line(&self->text, line, size));
        TRY(builder_read_sized(self, size[0], size[1], line.start));
        ++*count;
    } while (may_have_several && self->text.at < self->text.end &&
             weigh_size_line(self->text) != NO_SIZE);

    text_line extra;
    if (text_next_line(&self->text, &extra))
        return text_expected(&self->text, extra.start, "only %u row%s, as the board's size says",
                             self->shape.rows, self->shape.rows == 1 ? "" : "s");
    return PUZZLED_OK;
}

/* With enough states `3 2` is a row, but not above rows without separators: there it is a size,
 * and a board that disagrees with it is damaged. */
static bool has_size_among_digits(text source)
{
    text_line first, second;
    uint64_t size[2];
    source.quiet = true;
    text_next_line(&source, &first);
    size_t width = scanner_first_width(source);
    return text_next_line(&source, &second) && text_line_size(second) == width &&
           text_skip_digits(first.start) < first.end &&
           read_size_line(&source, first, size) == PUZZLED_OK;
}

static puzzled_outcome read_bare(builder *self)
{
    if (self->symbols.states > 2 && self->text.quiet && has_size_among_digits(self->text))
        return PUZZLED_INVALID_INPUT;
    TRY(builder_read(self));
    return text_expect_end(&self->text, "nothing after the board");
}

static puzzled_outcome read_as(builder *self, reading way, board_range *found)
{
    const char *start = self->text.at;
    *found = (board_range){way, self->boards->size, 1};
    TRY(way == READING_CODECHEF ? read_codechef(self, &found->count)
        : way == READING_SIZED  ? read_sized(self, &found->count)
                                : read_bare(self));
    found->symbols = self->symbols;
    found->was_one_row = self->was_one_row;
    found->padded = self->text.had_empty_cells || self->text.had_empty_rows;
    return symbols_settle(&self->symbols, &self->text, start);
}

puzzled_outcome readings_try(const builder *start, reading way, board_range *found)
{
    builder attempt = *start;
    attempt.text.quiet = true;
    puzzled_outcome outcome = read_as(&attempt, way, found);
    if (outcome == PUZZLED_OK && !notation_fits(start->style, &attempt.shape))
        outcome = PUZZLED_INVALID_INPUT;
    if (outcome != PUZZLED_OK)
        start->boards->size = found->place;
    return outcome;
}

static reading likeliest(text source)
{
    text below = source;
    text_line first;
    uint64_t boards;
    below.quiet = true;
    text_next_line(&below, &first);
    size_evidence of_first = weigh_size_line(source), of_second = weigh_size_line(below);
    bool could_be_row = text_line_size(first) > 1 && of_first == NO_SIZE;
    if (read_sizes(&below, first, &boards, 1, "") == PUZZLED_OK &&
        of_second >= (could_be_row ? SURE_SIZE : LIKELY_SIZE))
        return READING_CODECHEF;
    return of_first == NO_SIZE ? READING_BARE : READING_SIZED;
}

/* Spares most bare rows the other two readings: their first row is no size, or as a number it is
 * more than the text could hold. */
static bool starts_with_row(const text *source)
{
    size_t number = 0, left = (size_t)(source->end - source->at);
    const char *at = source->at;
    for (; text_is_digit(*at) && number <= left; at++)
        number = 10 * number + (size_t)(*at - '0');
    if (number > left || *source->at == '0' || *at == '/')
        return true;
    if (at == source->at)
        return text_is_visible(*at) && !text_is_mark(*at) && *at != '"';
    /* Three numbers are no size either. */
    return at[0] == at[2] && (text_is_mark(at[0]) || at[0] == ' ') && text_is_digit(at[1]) &&
           text_is_digit(at[3]);
}

/* Whether an outcome says nothing about the text, so that no other reading would do better. */
static bool is_interruption(puzzled_outcome outcome)
{
    return outcome == PUZZLED_OUT_OF_MEMORY || outcome == PUZZLED_STOPPED;
}

static const char *name_of(reading way)
{
    if (way == READING_CODECHEF)
        return "codechef";
    return way == READING_SIZED ? "a grid with a size line" : "bare rows";
}

/* Any later reading would take the first board's size line for a row. */
static bool size_is_no_row(const builder *start, const board_range *found)
{
    uint32_t last_digit = board_list_at(start->boards, found->place).columns % 10;
    return last_digit >= start->symbols.states && !start->style->on && !start->style->hole;
}

/* Warns of a later reading that fits too. Several boards with no count are the least likely reading
 * of all, so they give way to it, and are themselves not worth a warning. */
static puzzled_outcome try_others(const builder *start, reading last, board_range *found)
{
    const puzzled_job *job = start->text.job;
    if (found->reading == last || size_is_no_row(start, found))
        return PUZZLED_OK;
    for (reading way = found->reading + 1; way <= last; way++) {
        board_range other;
        puzzled_outcome outcome = readings_try(start, way, &other);
        if (is_interruption(outcome))
            return outcome;
        if (found->reading == READING_SIZED && found->count > 1 &&
            outcome != PUZZLED_INVALID_INPUT) {
            builder attempt = *start;
            return read_as(&attempt, way, found);
        }
        if (outcome == PUZZLED_OK && other.count == 1) {
            job->host->warn(job,
                            "read the puzzle as %s, but it also fits as %s; say which with "
                            "--format, and -o header=true or false",
                            name_of(found->reading), name_of(way));
            break;
        }
    }
    return PUZZLED_OK;
}

puzzled_outcome readings_choose(const builder *start, reading first, reading last,
                                board_range *found)
{
    bool is_puzzle = start->text.input == PUZZLED_IN_PUZZLE;
    for (reading way = starts_with_row(&start->text) ? READING_BARE : first; way <= last; way++) {
        puzzled_outcome outcome = readings_try(start, way, found);
        if (outcome == PUZZLED_OK && is_puzzle)
            return try_others(start, last, found);
        if (outcome == PUZZLED_OK || is_interruption(outcome))
            return outcome;
        /* Rows that are in order all the way to a limit are rows, whatever the first resembles. */
        if (outcome == PUZZLED_TOO_LARGE && way == READING_BARE)
            first = READING_BARE;
    }
    reading way = likeliest(start->text);
    builder attempt = *start;
    return read_as(&attempt, way < first ? first : way > last ? last : way, found);
}

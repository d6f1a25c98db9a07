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
static size_evidence weigh_size_line(const builder *self, text source)
{
    text_line line, below;
    uint64_t size[2] = {0};
    source.quiet = true;
    text_next_line(&source, &line);
    if (read_size_line(&source, line, size) != PUZZLED_OK)
        return NO_SIZE;
    if (table_width(&source, &self->style.symbols) == size[1])
        return SURE_SIZE;
    size_t length = text_line_size(line);
    bool is_binary = length > 1 && strspn(line.start, "01 \t,;\"") >= length;
    if (text_next_line(&source, &below) && (is_binary || text_line_size(below) == length))
        return NO_SIZE;
    return LIKELY_SIZE;
}

/* Reads a count, and that many boards. In codechef each has its side above it. */
static puzzled_outcome read_counted(builder *self, bool is_codechef, size_t *count)
{
    if (is_codechef && self->style.symbols.offs) {
        self->style.symbols.off = '0';
        self->style.symbols.lit = '1';
    }
    text_line line;
    uint64_t boards = 0, rows = self->style.rows, columns = self->style.columns;
    text_next_line(&self->text, &line);
    TRY(read_sizes(&self->text, line, &boards, 1, "the number of boards"));
    for (*count = 0; *count < boards; ++*count) {
        text below = self->text;
        if (!text_next_line(&below, &line))
            return text_expected(&below, line.start, "board %zu of %" PRIu64, *count + 1, boards);
        if (is_codechef) {
            self->text.at = below.at;
            TRY(read_sizes(&self->text, line, &rows, 1, "the size of a board"));
            columns = rows;
        }
        TRY(builder_read(self, rows, columns, line.start, false));
    }
    return text_expect_end(&self->text, "nothing after the last board that the first line counts");
}

static puzzled_outcome read_several(builder *self, size_t *count)
{
    bool may_have_several = self->text.input == PUZZLED_IN_PUZZLE;
    uint64_t size[2] = {0};
    text_line line;
    *count = 0;
    do {
        text_next_line(&self->text, &line);
        TRY(read_size_line(&self->text, line, size));
        TRY(builder_read(self, size[0], size[1], line.start, false));
        ++*count;
    } while (may_have_several && self->text.at < self->text.end &&
             weigh_size_line(self, self->text) != NO_SIZE);

    if (text_next_line(&self->text, &line))
        return text_expected(&self->text, line.start, "only %u row%s, as the size says",
                             self->shape.rows, self->shape.rows == 1 ? "" : "s");
    return PUZZLED_OK;
}

/* A board that has the text to itself may also have headings and empty cells, and any layout. With
 * nothing below it, a line that could be a row is no size. */
static puzzled_outcome read_alone(builder *self)
{
    text_line line;
    uint64_t size[2] = {0};
    text_next_line(&self->text, &line);
    TRY(read_size_line(&self->text, line, size));
    text rest = self->text;
    if (!text_next_line(&rest, &(text_line){0}) &&
        alphabet_may_take(&self->style.symbols, (uint8_t)*line.start))
        return PUZZLED_INVALID_INPUT;
    self->style.above = NULL;
    return builder_read(self, size[0], size[1], line.start, true);
}

static puzzled_outcome read_as(const builder *start, reading way, bool quiet, board_range *found)
{
    builder self = *start;
    self.text.quiet = quiet;
    *found = (board_range){way, self.place, 1};
    puzzled_outcome outcome =
        way == READING_BARE
            ? builder_read(&self, self.style.rows, self.style.columns, self.text.at, true)
        : way == READING_SIZED ? read_several(&self, &found->count)
                               : read_counted(&self, way == READING_CODECHEF, &found->count);
    if (way == READING_SIZED && quiet && outcome == PUZZLED_INVALID_INPUT && found->count <= 1) {
        self = *start;
        self.text.quiet = true;
        found->count = 1;
        outcome = read_alone(&self);
    }
    found->last = self.found;
    return outcome;
}

static bool has_size(const builder *start, const grid_facts *found)
{
    return (!start->style.rows || start->style.rows == found->rows) &&
           (!start->style.columns || start->style.columns == found->columns);
}

static reading likeliest(const builder *start, unsigned ways)
{
    text below = text_quiet(&start->text);
    text_line first;
    uint64_t boards = 0;
    text_next_line(&below, &first);
    bool is_alone = text_skip_space(below.at) >= below.end;
    size_evidence of_first = is_alone && strspn(first.start, "01") == text_line_size(first)
                                 ? NO_SIZE
                                 : weigh_size_line(start, start->text);
    bool is_count = read_sizes(&below, first, &boards, 1, "") == PUZZLED_OK;
    bool could_be_row = text_line_size(first) > 1 && of_first == NO_SIZE;
    if (is_count && weigh_size_line(start, below) >= (could_be_row ? SURE_SIZE : LIKELY_SIZE) &&
        ways & READING_CODECHEF)
        return READING_CODECHEF;
    bool is_side = boards == start->style.rows && boards == start->style.columns;
    if (is_count && of_first && boards > 1 && !is_side && ways & READING_COUNTED &&
        table_width(&below, &start->style.symbols) == start->style.columns)
        return READING_COUNTED;
    if (ways & READING_BARE && (of_first == NO_SIZE || !(ways & READING_SIZED)))
        return READING_BARE;
    return ways & READING_SIZED ? READING_SIZED : READING_CODECHEF;
}

/* Spares most bare rows the other readings: their first row is no size, or as a number it is more
 * than the text could hold. */
static bool starts_with_row(const text *source)
{
    size_t number = 0, left = (size_t)(source->end - source->at);
    const char *at = source->at;
    for (; text_is_digit(*at) && number <= left; at++)
        number = 10 * number + (size_t)(*at - '0');
    if (at == source->at)
        return text_is_visible(*at) && !text_is_mark(*at) && *at != '"';
    return number > left || *source->at == '0' || *at == '/';
}

/* Fails if the line that was taken for a count or a size could be a row. Several boards with no
 * count are the least likely reading of all, so they give way. */
static puzzled_outcome try_bare(const builder *start, board_range *found)
{
    /* The first board's size would be a row too. */
    for (uint32_t rest = board_list_at(start->list, found->place).columns; rest; rest /= 10) {
        if (!alphabet_may_take(&start->style.symbols, '0' + rest % 10))
            return PUZZLED_OK;
    }
    builder next = *start;
    board_range bare;
    next.place = start->list->size;
    puzzled_outcome outcome = read_as(&next, READING_BARE, true, &bare);
    bool gives_way = found->reading == READING_SIZED && found->count > 1;
    if (bare.last.is_ambiguous || (gives_way && outcome != PUZZLED_INVALID_INPUT))
        return read_as(start, READING_BARE, false, found);
    if (outcome != PUZZLED_OK)
        return grid_is_interrupted(outcome) ? outcome : PUZZLED_OK;
    return text_fail(&start->text, PUZZLED_INVALID_INPUT, text_skip_space(start->text.at),
                     "this line could be %s, or the board's first row (-o header=false)",
                     found->reading == READING_CODECHEF ? "a count of boards (--format codechef)"
                                                        : "a size (--format grid -o header=true)");
}

puzzled_outcome readings_choose(const builder *start, unsigned ways, board_range *found)
{
    if (!start->style.rows || !start->style.columns)
        ways &= ~READING_COUNTED;
    unsigned tried = starts_with_row(&start->text) ? ways & READING_BARE : ways;
    bool may_be_bare = ways & READING_BARE && start->text.input == PUZZLED_IN_PUZZLE;
    for (reading way = READING_CODECHEF; way <= READING_COUNTED; way *= 2) {
        if (!(tried & way))
            continue;
        puzzled_outcome outcome = read_as(start, way, true, found);
        if (outcome == PUZZLED_OK && has_size(start, &found->last))
            return may_be_bare && way < READING_BARE ? try_bare(start, found) : PUZZLED_OK;
        if (grid_is_interrupted(outcome))
            return outcome;
        /* Rows that are in order as far as a limit or a doubt are rows, whatever the first is. */
        if (way == READING_BARE && (outcome == PUZZLED_TOO_LARGE || found->last.is_ambiguous))
            return read_as(start, way, false, found);
    }
    reading way = likeliest(start, ways);
    builder any = *start;
    any.style.rows = any.style.columns = 0;
    if (way == READING_BARE && (start->style.rows || start->style.columns) &&
        read_as(&any, way, true, found) == PUZZLED_OK && !has_size(start, &found->last))
        return PUZZLED_OK;
    return read_as(start, way, false, found);
}

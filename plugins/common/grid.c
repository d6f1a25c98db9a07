#include "common/grid.h"

#include <stdio.h>

#include "common/blanks.h"
#include "common/heading.h"
#include "common/try.h"

enum { MAX_READING_SIZE = 160 };

typedef struct {
    const text *source;
    const grid_style *style;
    grid_sink *sink;
    grid_facts *found;
} reader;

static bool is_square(const grid_facts *found)
{
    return found->rows == found->columns;
}

static puzzled_outcome read_frame(const reader *self, frame part, bool quiet)
{
    part.table.source.quiet = quiet || self->source->quiet;
    *self->found = (grid_facts){.symbols = self->style->symbols};
    return frame_read(&part, self->sink, self->found);
}

/* Writes a reading's size, and the option that chooses it. */
static const char *describe(const reader *self, grid_size size, char buffer[MAX_READING_SIZE])
{
    size_options options = self->source->option ? SIZE_OPTIONS_NONE : self->style->options;
    int length = snprintf(buffer, MAX_READING_SIZE, "%zu x %zu", size.rows, size.columns);
    char *end = buffer + length;
    size_t room = MAX_READING_SIZE - (size_t)length;
    if (options == SIZE_OPTIONS_COLUMNS)
        snprintf(end, room, " (-o columns=%zu)", size.columns);
    else if (options && size.rows == size.columns)
        snprintf(end, room, " (-o size=%zu)", size.rows);
    else if (options)
        snprintf(end, room, " (-o rows=%zu -o columns=%zu)", size.rows, size.columns);
    return buffer;
}

static puzzled_outcome refuse_both(const reader *self, const char *place, const grid_size sizes[2],
                                   const char *one_way, const char *other_way)
{
    char one[MAX_READING_SIZE], other[MAX_READING_SIZE];
    self->found->is_ambiguous = true;
    if (memcmp(&sizes[0], &sizes[1], sizeof *sizes) == 0)
        return text_fail(self->source, PUZZLED_INVALID_INPUT, place,
                         "found rows of several lengths, which may have lost cells, or be %s %s",
                         describe(self, sizes[1], other), "if what is missing is off");
    if (sizes[0].rows == 0)
        return text_fail(self->source, PUZZLED_INVALID_INPUT, place,
                         "found only empty cells, which could be no grid at all, or %s %s",
                         describe(self, sizes[1], other), other_way);
    return text_fail(self->source, PUZZLED_INVALID_INPUT, place,
                     "the grid could be %s %s, or %s %s; %s", describe(self, sizes[0], one),
                     one_way, describe(self, sizes[1], other), other_way,
                     self->style->options && !(self->style->rows && self->style->columns)
                         ? "give the size"
                         : "take out what is no part of it");
}

/* An empty row between others may part two grids. It does not if all the rows make a square, and
 * those above it are not a part of that square that could repeat. */
static puzzled_outcome check_gap(const reader *self, const frame *part)
{
    const grid_facts *found = self->found;
    size_t above = found->rows_above_gap;
    if (!found->gap || part->rows || (is_square(found) && (above == 1 || found->rows % above)))
        return PUZZLED_OK;
    char one[MAX_READING_SIZE];
    self->found->is_ambiguous = true;
    return text_fail(self->source, PUZZLED_INVALID_INPUT, found->gap,
                     "found more after an empty row, which may part two boards or be inside one of "
                     "%s; remove that row, or give the size",
                     describe(self, (grid_size){found->rows, found->columns}, one));
}

/* A spreadsheet writes as many tabs in every row, wherever its empty cells are. Tabs that were
 * typed differ in number, or else line the rows up alike. */
static bool has_typed_tabs(table rows)
{
    size_t first[2] = {0};
    bool is_alike = true;
    text_line line;
    for (cutter cells; table_next_filled(&rows, &line, &cells);) {
        size_t count = 0, gaps = 1; /* a hash of where the empty cells are */
        for (row_cell next; row_next(&cells, &next); count++)
            gaps = gaps * 31 + cell_is_empty(&next);
        if (first[0] && count != first[0])
            return true;
        is_alike &= !first[0] || gaps == first[1];
        first[0] = count;
        first[1] = gaps;
    }
    return is_alike;
}

/* The number of cells in a table whose line ends may mean nothing, or else 0. They mean something
 * if there are as many lines as rows, or if all the lines are alike and hold several cells. */
static size_t count_flowing(table rows, const frame *size)
{
    size_t lines = 0, count = 0, first = 0, last = 0;
    bool is_wrapped = true;
    text_line line;
    for (cutter cells; table_next_filled(&rows, &line, &cells); lines++) {
        row_span span = row_measure(cells);
        is_wrapped &= last == first;
        last = span.end - span.first;
        first = lines ? first : last;
        count += last;
    }
    if (lines == 1 || !size->rows || !size->columns)
        return lines == 1 ? count : 0;
    if (rows.may_wrap)
        return count;
    if (is_wrapped && last == first)
        return first == 1 ? count : 0;
    return lines != size->rows || (is_wrapped && last < first) ? count : 0;
}

/* With a size, the layout is free. Half a size divides a single row, where the user gave it. */
static bool let_flow(const reader *self, frame *part)
{
    bool is_sized = part->rows && part->columns;
    bool is_half = (part->rows || part->columns) && self->style->options == SIZE_OPTIONS_ALL;
    if (part->labels || part->is_placed || !(is_sized || is_half))
        return false;
    size_t count = count_flowing(part->table, part);
    part->rows = part->rows ? part->rows : count / part->columns;
    part->columns = part->columns ? part->columns : count / part->rows;
    part->flows = true;
    return count && part->rows && count % part->rows == 0 && count / part->rows == part->columns;
}

/* Spaces between symbols that are all lit may part them, or may be cells that are off. People do
 * not draw with digits, and a square speaks for itself. */
static bool spaces_are_separators(const grid_facts *found)
{
    return !found->lines_differ && (found->symbols.lit - '0' < 10 || is_square(found));
}

/* Reads a table in which nothing is written for off. `plain` is how it read without empty cells. */
static puzzled_outcome read_blanks(const reader *self, const frame *whole, puzzled_outcome plain,
                                   bool *applies)
{
    const grid_facts *found = self->found;
    bool is_spaced = plain == PUZZLED_OK && found->separator == ' ' && found->columns > 1 &&
                     !whole->labels && !whole->is_placed;
    *applies = false;
    if (plain == PUZZLED_OK && !found->has_empty_start && !found->gap &&
        (!found->has_empty_end || (is_square(found) && found->rows > 1)) &&
        (!is_spaced || spaces_are_separators(found)))
        return plain;
    frame part = *whole;
    grid_size sizes[2] = {0};
    const char *fault = NULL;
    blanks_verdict verdict = blanks_place(&part, &self->style->symbols, sizes, &fault);
    *applies = verdict == BLANKS_DAMAGED;
    if (verdict == BLANKS_DAMAGED)
        return self->sink->refuse(self->sink, self->source, &found->symbols, fault);
    const char *start = whole->table.source.at;
    is_spaced &= part.table.style.drawn;
    if (is_spaced && spaces_are_separators(found) && sizes[0].rows == sizes[1].rows)
        return plain;
    if (is_spaced) {
        sizes[0].columns = found->columns;
        verdict = verdict == BLANKS_NONE ? verdict : BLANKS_AMBIGUOUS;
    }
    /* Spaces among digits more likely part them into groups. */
    if (verdict == BLANKS_PLACED && part.table.style.drawn && plain != PUZZLED_OK &&
        !whole->columns && text_is_digit(*text_skip_space(start)))
        verdict = BLANKS_NONE;
    *applies = verdict != BLANKS_NONE;
    if (verdict == BLANKS_AMBIGUOUS)
        return refuse_both(self, start, sizes, "without its empty cells", "with them as off");
    if (verdict == BLANKS_NONE)
        return plain;
    part.blank_is_off = !self->style->symbols.has_no_off;
    TRY(read_frame(self, part, false));
    return check_gap(self, whole);
}

/* Reads a table without its headings. */
static puzzled_outcome read_body(const reader *self, frame whole)
{
    grid_facts *found = self->found;
    puzzled_outcome outcome = read_frame(self, whole, true);
    if (grid_is_interrupted(outcome) || (outcome == PUZZLED_OK && whole.rows && whole.columns))
        return outcome;
    if (outcome != PUZZLED_TOO_LARGE && !alphabet_writes_off(&found->symbols)) {
        bool applies;
        puzzled_outcome with_blanks = read_blanks(self, &whole, outcome, &applies);
        if (applies)
            return with_blanks;
    }
    if (outcome == PUZZLED_OK)
        return check_gap(self, &whole);

    frame other = whole;
    if (let_flow(self, &other))
        return read_frame(self, other, false);
    other = whole;
    other.table.style.loose_tabs = true;
    if (outcome == PUZZLED_INVALID_INPUT && !whole.labels && !whole.is_placed &&
        strchr(whole.table.source.at, '\t') && has_typed_tabs(whole.table) &&
        read_frame(self, other, true) == PUZZLED_OK && alphabet_writes_off(&found->symbols)) {
        found->has_margin = true;
        return check_gap(self, &whole);
    }
    return read_frame(self, whole, false);
}

static frame frame_of(const text *source, const grid_style *style)
{
    frame whole = {.rows = style->rows, .columns = style->columns};
    table_open(&whole.table, source, &style->symbols, style->decoration);
    if (style->above) {
        whole.table.dash_is_cell &= alphabet_may_take(&style->above->symbols, '-');
        whole.table.is_past_rule = style->above->has_rule;
    }
    return whole;
}

/* Tries the table with and without each heading that could also be cells. */
static puzzled_outcome read_table(const reader *self)
{
    const grid_style *style = self->style;
    const frame whole = frame_of(self->source, style);
    headings heads = headings_find(&whole.table, &style->symbols,
                                   style->above ? style->above->last : (text_line){0});
    frame parts[4];
    size_t count = 0;
    for (int way = 0; way < 4; way++) {
        parts[count] = whole;
        count += headings_apply(&heads, way & 1, way & 2, &parts[count]);
    }
    text quiet = *self->source;
    quiet.quiet = true;
    size_t chosen = 0, fits = 0;
    grid_size sizes[2];
    for (size_t i = 0; count > 1 && i < count; i++) {
        puzzled_outcome outcome =
            read_body(&(reader){&quiet, style, self->sink, self->found}, parts[i]);
        if (outcome != PUZZLED_OK && !self->found->is_ambiguous)
            continue;
        chosen = fits ? chosen : i;
        sizes[fits++ > 0] = (grid_size){self->found->rows, self->found->columns};
        bool is_whole = !parts[i].labels && !parts[i].is_placed;
        bool is_sized = style->rows && style->columns;
        if (outcome == PUZZLED_OK && (is_sized || (is_whole && is_square(self->found)))) {
            self->found->has_heading = !is_whole;
            return PUZZLED_OK;
        }
    }
    if (fits > 1)
        return refuse_both(self, text_skip_space(self->source->at), sizes,
                           "with the numbers that count up as cells", "with them as headings");
    const frame *part = count ? &parts[chosen] : &whole;
    TRY(read_body(self, *part));
    self->found->has_heading = part->labels || part->is_placed;
    return PUZZLED_OK;
}

/* Whether the table can be read from behind the last title's label, as from "Input: 110". */
static bool read_labelled(const reader *self)
{
    text rest = *self->source;
    rest.at = self->style->above->labelled;
    rest.quiet = true;
    grid_style style = *self->style;
    style.above = NULL;
    return rest.at && read_table(&(reader){&rest, &style, self->sink, self->found}) == PUZZLED_OK &&
           self->found->lines == self->found->rows;
}

static const char *find_doubt(const reader *self)
{
    const grid_facts *found = self->found;
    if (!found->columns)
        return NULL;
    return titles_find_doubt(self->style->above, &found->symbols, found->columns, found->separator);
}

static puzzled_outcome refuse_title(const reader *self, const char *place)
{
    const grid_facts *found = self->found;
    grid_size size = {found->rows, found->columns};
    char one[MAX_READING_SIZE];
    if (self->style->rows)
        return text_fail(self->source, PUZZLED_INVALID_INPUT, place,
                         "found a line that could be a title, or cells with other text among them, "
                         "and without it there are only %zu rows of %zu",
                         found->rows, self->style->rows);
    self->found->is_ambiguous = true;
    return text_fail(self->source, PUZZLED_INVALID_INPUT, place,
                     "found a line that could be a title, or cells with other text among them; "
                     "without it the grid is %s: mend it or remove it%s",
                     describe(self, size, one), self->style->options ? ", or give the size" : "");
}

puzzled_outcome grid_read(const text *source, const grid_style *style, grid_sink *sink,
                          grid_facts *found)
{
    const reader self = {source, style, sink, found};
    const titles *above = style->above;
    if (!above || !above->last.start)
        return read_table(&self);

    text quiet = *source;
    quiet.quiet = true;
    puzzled_outcome outcome = read_table(&(reader){&quiet, style, sink, found});
    /* Half a size divides any single row, so it does not show that no other row is missing. */
    if (outcome == PUZZLED_OK && found->lines < found->rows && !(style->rows && style->columns) &&
        titles_find_doubt(above, &found->symbols, found->rows * found->columns, found->separator)) {
        *found = (grid_facts){1, found->rows * found->columns, found->symbols, .end = found->end,
                              .separator = found->separator};
        outcome = style->rows ? PUZZLED_INVALID_INPUT : PUZZLED_OK;
    }
    bool is_whole = outcome == PUZZLED_OK && (style->rows || is_square(found));
    bool lacks_rows = outcome == PUZZLED_INVALID_INPUT && found->end && found->rows < style->rows;
    const char *doubt =
        (outcome == PUZZLED_OK && !is_whole) || lacks_rows ? find_doubt(&self) : NULL;
    if (grid_is_interrupted(outcome) || (outcome == PUZZLED_OK && !doubt))
        return outcome;
    grid_facts without = *found;
    if (!without.is_ambiguous && read_labelled(&self)) {
        if (style->rows)
            return PUZZLED_OK;
        grid_size sizes[] = {{without.rows, without.columns}, {found->rows, found->columns}};
        if (doubt)
            return refuse_both(&self, doubt, sizes, "below a title", "from behind a label");
    }
    *found = without;
    return doubt ? refuse_title(&self, doubt) : read_table(&self);
}

puzzled_outcome grid_read_next(text *source, const grid_style *style, grid_sink *sink,
                               grid_facts *found)
{
    const reader self = {source, style, sink, found};
    frame part = frame_of(source, style);
    part.leaves_rest = part.table.style.loose_tabs = true;
    table ahead = part.table;
    text_line line;
    cutter cells;
    if (style->rows > 1 && table_next_filled(&ahead, &line, &cells)) {
        row_span span = row_measure(cells);
        part.flows = span.end - span.first == style->rows * style->columns;
    }
    TRY(read_frame(&self, part, false));
    source->at = found->end;
    return PUZZLED_OK;
}

void grid_warn(const text *source, const grid_style *style, const grid_facts *found)
{
    const puzzled_job *job = source->job;
    if (style->above) {
        titles skipped = *style->above;
        if (found->start < source->at)
            skipped.lines.end = skipped.last.start;
        titles_warn(&skipped);
    }
    if (found->has_heading)
        job->host->warn(job, "skipped the numbers that count up as headings of the %s",
                        text_name(source));
    if ((found->has_margin && !style->columns) || (found->gap && !style->rows))
        job->host->warn(job,
                        "skipped empty cells in the %s as a spreadsheet's padding; if they are "
                        "lost cells, give the size",
                        text_name(source));
}

#include "common/grid.h"

#include <stdio.h>

#include "common/blanks.h"
#include "common/heading.h"
#include "common/survey.h"
#include "common/try.h"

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
    *self->found = (grid_facts){.symbols = self->style->symbols,
                                .has_blanks = part.blank_is_off,
                                .has_heading = part.has_heading};
    return frame_read(&part, self->sink, self->found);
}

typedef struct {
    char chars[160];
} size_name;

/* A reading's size, and the option that chooses it. */
static size_name describe(const reader *self, size_t rows, size_t columns)
{
    size_options options = self->source->option ? SIZE_OPTIONS_NONE : self->style->options;
    size_name name;
    int length = snprintf(name.chars, sizeof name, "%zu x %zu", rows, columns);
    size_t room = sizeof name - (size_t)length;
    if (options == SIZE_OPTIONS_ALL && rows != columns)
        snprintf(name.chars + length, room, " (-o rows=%zu -o columns=%zu)", rows, columns);
    else if (options)
        snprintf(name.chars + length, room, " (-o %s=%zu)",
                 options == SIZE_OPTIONS_ALL ? "size" : "columns", columns);
    return name;
}

static puzzled_outcome refuse_both(const reader *self, const char *place, const grid_size sizes[2],
                                   const char *one_way, const char *other_way)
{
    size_name one = describe(self, sizes[0].rows, sizes[0].columns);
    size_name other = describe(self, sizes[1].rows, sizes[1].columns);
    bool may_size = self->style->options && !(self->style->rows && self->style->columns);
    self->found->is_ambiguous = true;
    if (!sizes[0].rows || strcmp(one.chars, other.chars) == 0)
        return text_fail(self->source, PUZZLED_INVALID_INPUT, place,
                         "found %s; if what is missing is off, the grid is %s",
                         sizes[0].rows ? "rows of several lengths" : "only empty cells",
                         other.chars);
    return text_fail(self->source, PUZZLED_INVALID_INPUT, place,
                     "the grid could be %s %s, or %s %s; %s", one.chars, one_way, other.chars,
                     other_way, may_size ? "give the size" : "take out what is no part of it");
}

/* An empty row between others may part two grids. It does not if all the rows make a square, and
 * those above it are not a part of that square that could repeat. */
static puzzled_outcome check_gap(const reader *self, const frame *part)
{
    const grid_facts *found = self->found;
    size_t above = found->rows_above_gap;
    if (!found->gap || part->rows || (is_square(found) && (above == 1 || found->rows % above)))
        return PUZZLED_OK;
    self->found->is_ambiguous = true;
    return text_fail(self->source, PUZZLED_INVALID_INPUT, found->gap,
                     "found more after an empty row, which may part two boards or be inside one of "
                     "%s; remove that row, or give the size",
                     describe(self, found->rows, found->columns).chars);
}

/* With a size, the layout is free, and half a size divides a single row. But lines are rows if they
 * are all alike and hold several cells, or if there are as many and they were not wrapped. NumPy
 * wraps a flat list in long lines, which may be alike by chance. */
static void let_flow(frame *part, const survey *shape, size_options options)
{
    enum { NUMPY_LINE = 8 };
    size_t lines = shape->down.size, cells = shape->cells, columns = part->columns;
    size_t rows = part->rows ? part->rows : columns ? cells / columns : 0;
    bool is_wrapped = cells == (lines - 1) * shape->widest + shape->last;
    bool is_numpy = part->table.row_kind == ';' && shape->widest >= NUMPY_LINE &&
                    !strchr(part->table.source.at, ';');
    bool are_rows = is_wrapped
                        ? lines > 1 && shape->last > 1 && shape->last == shape->widest && !is_numpy
                        : lines == rows;
    bool is_free = part->rows && columns ? !are_rows : lines == 1 && options == SIZE_OPTIONS_ALL;
    if (is_free && rows && cells && cells % rows == 0 && (!columns || cells / rows == columns))
        *part = (frame){part->table, rows, cells / rows, .flows = true};
}

/* Reads a whole table whose lines have failed as rows, in another layout if it has one. A
 * spreadsheet writes as many tabs in every row; typed ones differ, or line the rows up alike. */
static puzzled_outcome read_otherwise(const reader *self, frame whole)
{
    bool has_tabs = strchr(whole.table.source.at, '\t');
    bool may_differ = !whole.has_heading && (whole.rows || whole.columns || has_tabs);
    survey shape = may_differ ? survey_table(whole.table) : (survey){0};
    frame loose = whole;
    loose.table.style.loose_tabs = true;
    let_flow(&whole, &shape, self->style->options);
    if (!whole.flows && has_tabs && may_differ &&
        (shape.across.size < shape.longest || !shape.differs) &&
        read_frame(self, loose, true) == PUZZLED_OK && alphabet_writes_off(&self->found->symbols))
        self->found->has_margin = true;
    else
        TRY(read_frame(self, whole, false));
    return check_gap(self, &whole);
}

/* Reads a table without its headings. */
static puzzled_outcome read_body(const reader *self, frame whole)
{
    grid_facts *found = self->found;
    puzzled_outcome plain = read_frame(self, whole, true);
    if (grid_is_interrupted(plain) || (plain == PUZZLED_OK && whole.rows && whole.columns))
        return plain;
    frame part = whole;
    grid_size sizes[2];
    blanks_verdict blanks = plain == PUZZLED_TOO_LARGE || alphabet_writes_off(&found->symbols)
                                ? BLANKS_NONE
                                : blanks_place(&part, found, plain == PUZZLED_OK, sizes);
    if (!blanks)
        return plain == PUZZLED_OK ? check_gap(self, &whole) : read_otherwise(self, whole);
    part.blank_is_off = blanks == BLANKS_AMBIGUOUS || !self->style->symbols.has_no_off;
    puzzled_outcome outcome = read_frame(self, part, true);
    /* A symbol for off may come late. And a drawing that does not fit was most likely none. */
    if (alphabet_writes_off(&found->symbols) ||
        (outcome == PUZZLED_INVALID_INPUT && part.table.style.drawn))
        return read_otherwise(self, whole);
    TRY(outcome == PUZZLED_OK ? outcome : read_frame(self, part, false));
    return blanks == BLANKS_PLACED ? check_gap(self, &whole)
                                   : refuse_both(self, found->start, sizes,
                                                 "without its empty cells", "with them as off");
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
    grid_facts *found = self->found;
    frame whole = frame_of(self->source, style), parts[4];
    text_line names = style->above ? style->above->last : (text_line){0};
    size_t count = headings_list(&whole, &style->symbols, names, parts), chosen = 0, fits = 0;
    text quiet = text_quiet(self->source);
    grid_size sizes[2];
    for (size_t i = 0; count > 1 && i < count; i++) {
        puzzled_outcome outcome = read_body(&(reader){&quiet, style, self->sink, found}, parts[i]);
        bool is_sized = style->rows && style->columns;
        if (outcome == PUZZLED_OK ? is_sized || (!found->has_heading && is_square(found))
                                  : grid_is_interrupted(outcome))
            return outcome;
        if (outcome != PUZZLED_OK && !found->is_ambiguous)
            continue;
        chosen = fits ? chosen : i;
        sizes[fits++ > 0] = (grid_size){found->rows, found->columns};
    }
    if (fits > 1)
        return refuse_both(self, text_skip_space(self->source->at), sizes,
                           "with the numbers that count up as cells", "with them as headings");
    return read_body(self, parts[chosen]);
}

/* Whether the size asks for one more row, which is behind the last title's label: "Input: 110". */
static bool read_labelled(const reader *self)
{
    text rest = text_quiet(self->source);
    grid_style style = *self->style;
    const reader trial = {&rest, &style, self->sink, self->found};
    const char *labelled = style.above->labelled;
    if (!labelled || !style.rows ||
        (read_table(&trial) == PUZZLED_OK ? self->found->lines == style.rows
                                          : self->found->is_ambiguous))
        return false;
    rest.at = labelled;
    style.above = NULL;
    return read_table(&trial) == PUZZLED_OK && self->found->lines == style.rows &&
           (alphabet_writes_off(&self->found->symbols) || !self->found->has_blanks);
}

puzzled_outcome grid_read(const text *source, const grid_style *style, grid_sink *sink,
                          grid_facts *found)
{
    const reader self = {source, style, sink, found};
    if (!style->above || !style->above->last.start)
        return read_table(&self);
    if (read_labelled(&self))
        return PUZZLED_OK;
    puzzled_outcome outcome = read_table(&self);
    /* Half a size divides any single row, so it does not show that no other row is missing. */
    bool is_divided = found->lines < found->rows && !(style->rows && style->columns);
    size_t rows = is_divided ? 1 : found->rows;
    size_t columns = is_divided ? found->rows * found->columns : found->columns;
    bool may_lack_row = outcome == PUZZLED_OK ? is_divided || !(style->rows || is_square(found))
                                              : found->end && found->rows < style->rows;
    if (!may_lack_row || !columns)
        return outcome;
    const char *doubt = titles_find_doubt(style->above, &found->symbols, columns, found->separator);
    if (!doubt)
        return outcome;
    const char *cause =
        "found a line that could be a title, or cells with other text among them; without it";
    found->is_ambiguous = !style->rows;
    if (style->rows)
        return text_fail(source, PUZZLED_INVALID_INPUT, doubt, "%s there are only %zu rows of %zu",
                         cause, rows, style->rows);
    return text_fail(source, PUZZLED_INVALID_INPUT, doubt,
                     "%s the grid is %s, and with it %s: mend it or remove it%s", cause,
                     describe(&self, rows, columns).chars, describe(&self, rows + 1, columns).chars,
                     style->options ? ", or give the size" : "");
}

const char *grid_find(const text *source, const grid_style *style, size_t index)
{
    text quiet = text_quiet(source);
    grid_sink finder = {.wanted = index};
    grid_read(&quiet, style, &finder, &(grid_facts){0});
    return finder.place;
}

puzzled_outcome grid_read_next(const text *source, const grid_style *style, grid_sink *sink,
                               grid_facts *found)
{
    const reader self = {source, style, sink, found};
    frame part = frame_of(source, style);
    part.leaves_rest = part.table.style.loose_tabs = true;
    part.flows =
        style->rows > 1 && table_width(source, &style->symbols) == style->rows * style->columns;
    return read_frame(&self, part, false);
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

#include "common/blanks.h"

#include <sys/param.h>

/* Along one side of the table: the filled cells lie from `first` until before `end`, of `size`. */
typedef row_span extent;

typedef struct {
    extent down, across; /* across.size is that of the shortest row */
    size_t longest;
    size_t filled_rows, filled_cells;
    size_t last_start; /* the furthest right that any row's filled cells begin */
    bool has_inner_blank;
    const char *fault; /* a wrong symbol */
} survey;

/* False if a cell is wrong, or is written as off. */
static bool survey_row(survey *self, cutter cells, size_t labels, alphabet *symbols)
{
    extent span = {0};
    size_t filled = 0;
    for (row_cell next; row_next(&cells, &next); span.size++) {
        if (span.size < labels || cell_is_empty(&next))
            continue;
        self->fault = alphabet_learn(symbols, next.symbol) < 0 ? next.start : NULL;
        if (self->fault || next.surplus || symbols->off)
            return false;
        span.first = filled++ ? span.first : span.size;
        span.end = span.size + 1;
    }
    self->longest = MAX(self->longest, span.size);
    self->down.size++;
    if (filled == 0)
        return true;
    self->down.first = MIN(self->down.first, self->down.size - 1);
    self->down.end = self->down.size;
    self->across = (extent){MIN(self->across.first, span.first), MAX(self->across.end, span.end),
                            MIN(self->across.size, span.size)};
    self->filled_rows++;
    self->filled_cells += filled;
    self->last_start = MAX(self->last_start, span.first);
    self->has_inner_blank |= filled < span.end - span.first;
    return true;
}

static bool survey_table(survey *self, frame part, alphabet symbols)
{
    *self = (survey){{SIZE_MAX}, {SIZE_MAX, 0, SIZE_MAX}};
    part.table.source.quiet = true;
    text_line line;
    for (bool found; frame_next_row(&part, &line, &found, &(grid_facts){0}) == PUZZLED_OK;) {
        if (!found) {
            self->across.size = self->filled_rows ? self->across.size : self->longest;
            return self->down.size > 0;
        }
        cutter cells;
        row_open(&cells, line, &part.table.style);
        if (!survey_row(self, cells, part.labels, &symbols))
            break;
    }
    return false;
}

/* Finds the one stretch of `*count` cells from `least` on that holds all the filled ones. With no
 * count, there is one only if it is the whole side. */
static blanks_verdict place(extent side, size_t least, size_t *start, size_t *count)
{
    if (*count == 0) {
        *start = least;
        *count = side.size - least;
        return side.first == least && side.end == side.size ? BLANKS_PLACED : BLANKS_AMBIGUOUS;
    }
    if (*count > side.size - least)
        return BLANKS_NONE;
    size_t latest = MIN(side.first, side.size - *count);
    *start = MAX(least, side.end > *count ? side.end - *count : 0);
    return *start > latest ? BLANKS_NONE : *start == latest ? BLANKS_PLACED : BLANKS_AMBIGUOUS;
}

static bool has_separators(const text *source)
{
    return source->at + strcspn(source->at, ",;|\t") < source->end;
}

/* Editors strip the spaces from the ends of lines. But a short row may as well have lost a cell,
 * unless the table shows elsewhere that it leaves cells empty. */
static bool shows_blanks(const survey *self, size_t left)
{
    return self->has_inner_blank || self->last_start > left;
}

static blanks_verdict place_columns(frame *part, const survey *found)
{
    extent across = found->across;
    bool has_short_rows = across.size < across.end;
    if (part->is_placed) {
        bool fits = across.first >= part->left && across.end <= part->left + part->columns;
        return fits ? BLANKS_PLACED : BLANKS_NONE;
    }
    if (has_short_rows && !shows_blanks(found, across.first))
        return BLANKS_NONE;
    bool is_sized = part->columns != 0;
    /* `2 3` above shorter lines is their size. */
    if (has_short_rows && !is_sized && part->table.style.drawn && found->last_start == 0 &&
        text_is_digit(*part->table.source.at))
        return BLANKS_NONE;
    if (has_short_rows || (is_sized && part->columns > across.size - part->labels))
        across.size = found->longest;
    blanks_verdict verdict = place(across, part->labels, &part->left, &part->columns);
    part->takes_short_rows = shows_blanks(found, part->left);
    if (is_sized)
        return verdict;
    /* Many programs end each cell with a separator, and many people leave a space after a row. */
    size_t side = found->down.size;
    if (across.first == part->left && across.end - across.first == side && side > 1 &&
        found->filled_cells == side * side) {
        part->columns = side;
        return BLANKS_PLACED;
    }
    return has_short_rows ? BLANKS_AMBIGUOUS : verdict;
}

static blanks_verdict place_rows(frame *part, survey *found, const alphabet *symbols)
{
    /* Rows that have labels are all in the grid, and no others are. */
    if (part->labels || part->table.layout != LAYOUT_LINES)
        return BLANKS_PLACED;
    if (part->rows && part->rows == found->filled_rows)
        return BLANKS_PLACED;
    part->least_size = found->filled_rows ? found->across.end : found->longest;
    survey_table(found, *part, *symbols);
    if (part->rows > found->down.size && part->takes_short_rows) {
        part->least_size = 1;
        survey_table(found, *part, *symbols);
    }
    bool is_sized = part->rows != 0;
    blanks_verdict verdict = place(found->down, 0, &part->top, &part->rows);
    return !is_sized && found->filled_rows < found->down.size ? BLANKS_AMBIGUOUS : verdict;
}

blanks_verdict blanks_place(frame *part, const alphabet *symbols, grid_size sizes[2],
                            const char **fault)
{
    table *rows = &part->table;
    if (alphabet_writes_off(symbols) || rows->style.listed || rows->style.decoration)
        return BLANKS_NONE;
    rows->style.drawn = rows->layout == LAYOUT_LIST ||
                        (!part->labels && !part->is_placed && !has_separators(&rows->source));
    part->blank_is_off = true;
    survey found;
    if (!survey_table(&found, *part, *symbols)) {
        *fault = found.fault;
        if (found.fault && !rows->style.drawn)
            return BLANKS_DAMAGED;
        /* Only a table with no filled cell at all has no rows so far. */
        frame any = *part;
        any.least_size = 1;
        if (found.down.size || found.longest || !survey_table(&found, any, *symbols) ||
            found.filled_rows)
            return BLANKS_NONE;
    }
    blanks_verdict across = place_columns(part, &found);
    blanks_verdict down = across ? place_rows(part, &found, symbols) : BLANKS_NONE;
    part->is_placed = true;
    sizes[0] = (grid_size){found.filled_rows,
                           found.filled_rows ? found.across.end - found.across.first : 0};
    sizes[1] =
        (grid_size){found.down.size, MAX(found.across.size, found.across.end) - part->labels};
    if (down == BLANKS_PLACED && part->rows && found.filled_rows)
        sizes[0].rows = sizes[1].rows = part->rows;
    return down == BLANKS_NONE ? BLANKS_NONE : MAX(across, down);
}

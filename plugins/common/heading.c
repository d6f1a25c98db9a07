#include "common/heading.h"

enum { MIN_COUNT = 3 };

/* Numbers that count up. */
typedef struct {
    size_t place; /* of the first, among its row's cells */
    size_t count; /* 0 if they do not */
    int first;
} run;

static bool extend(run *self, const row_cell *next)
{
    int number;
    if (!cell_number(next, &number) || number < 0 ||
        (self->count && (size_t)number != (size_t)self->first + self->count))
        return false;
    self->first = self->count++ ? self->first : number;
    return true;
}

/* Takes a row's first cell that is not empty, and returns its place. */
static size_t take_first(cutter *cells, row_cell *first)
{
    size_t place = 0;
    while (row_next(cells, first) && cell_is_empty(first))
        place++;
    return place;
}

static run count_along(cutter cells)
{
    row_cell next = {0};
    run found = {take_first(&cells, &next)};
    while (extend(&found, &next)) {
        if (!row_next(&cells, &next) || (cell_is_empty(&next) && !row_measure(cells).end))
            return found;
    }
    return (run){0};
}

static run count_down(table rows)
{
    run found = {0};
    text_line line;
    for (cutter cells; table_next_filled(&rows, &line, &cells);) {
        row_cell label = {0};
        size_t place = take_first(&cells, &label);
        if (cells.is_over || (found.count && place != found.place) || !extend(&found, &label))
            return (run){0};
        found.place = place;
    }
    return found;
}

static heading_verdict judge(run numbers, const alphabet *symbols, size_t least)
{
    if (numbers.count < least)
        return HEADING_NO;
    alphabet trial = *symbols;
    for (size_t i = 0; i < numbers.count && !symbols->numbers; i++) {
        size_t number = (size_t)numbers.first + i;
        if (number > 9 || alphabet_learn(&trial, '0' + (uint32_t)number) < 0)
            return HEADING_YES;
    }
    return HEADING_PERHAPS;
}

/* Whether a line has a part above each cell of a row but the first. */
static bool leaves_corner(text_line line, text_line below, const row_style *style)
{
    cutter head, cells;
    row_open(&head, line, style);
    row_open(&cells, below, style);
    if (head.separator != cells.separator)
        return false;
    row_span names = row_measure(head), first = row_measure(cells);
    if (cells.separator == ' ')
        return names.end + 1 == first.end && head.at - line.start > cells.at - below.start;
    return names.first == first.first + 1 && names.end >= first.end;
}

headings headings_find(const table *rows, const alphabet *symbols, text_line names)
{
    headings found = {.below = *rows};
    text_line line, second;
    cutter cells, others;
    if (rows->layout != LAYOUT_LINES || !table_next_filled(&found.below, &line, &cells))
        return found;
    found.below.source.quiet = rows->source.quiet;
    table all = *rows;
    all.style.keeps_fields = found.below.style.keeps_fields = cells.separator != ' ';
    if (!cells.separator)
        return found;
    run top = count_along(cells), side = count_down(all);
    table body = found.below;
    bool has_body = top.count && table_next_filled(&body, &second, &others);
    run lower = has_body ? count_down(found.below) : (run){0};

    bool is_last = found.below.source.at >= found.below.source.end;
    found.top = is_last ? HEADING_NO : judge(top, symbols, MIN_COUNT);
    found.side[0] = judge(side, symbols, MIN_COUNT);
    found.side[1] = judge(lower, symbols, MIN_COUNT);
    found.left = top.place;
    found.columns = top.count;
    found.labels[0] = side.place + 1;
    found.labels[1] = lower.place + 1;

    /* An empty corner shows a pair of headings, however short. It cannot be a cell that is off,
     * since a count from 0 writes that out. */
    if (has_body && leaves_corner(line, second, &found.below.style)) {
        if (lower.count && (top.first == 0 || judge(top, symbols, 1) == HEADING_YES ||
                            judge(lower, symbols, 1) == HEADING_YES))
            found.top = HEADING_YES;
        else if (!found.top && found.side[1])
            found.top = HEADING_PERHAPS;
        found.side[1] = HEADING_YES;
        found.left += cells.separator == ' ';
        found.labels[1] = found.left;
    } else if (found.side[1]) {
        /* A corner that holds a number heads no column. */
        found.side[1] = top.place == lower.place ? found.side[1] : HEADING_NO;
    }
    if (side.count && names.start && leaves_corner(names, line, &all.style)) {
        row_open(&others, names, &all.style);
        row_span span = row_measure(others);
        found.side[0] = span.end - span.first > 1 ? HEADING_YES : found.side[0];
    }
    return found;
}

static bool allows(heading_verdict verdict, bool is_heading)
{
    return verdict != (is_heading ? HEADING_NO : HEADING_YES);
}

bool headings_apply(const headings *self, bool top, bool side, frame *part)
{
    if (!allows(self->top, top) || !allows(self->side[top], side))
        return false;
    part->labels = side ? self->labels[top] : 0;
    part->table.style.keeps_fields |= side;
    if (!top)
        return true;
    size_t corner = part->labels > self->left;
    if (part->columns && part->columns != self->columns - corner)
        return false;
    part->table = self->below;
    part->is_placed = true;
    part->left = self->left + corner;
    part->columns = self->columns - corner;
    return true;
}

#include "common/heading.h"

enum { MIN_COUNT = 3 };

/* The ways that numbers can be read, as a set. */
enum { AS_CELLS = 1, AS_HEADING = 2 };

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
    for (cutter cells; table_next_cut(&rows, &line, &cells);) {
        row_cell label = {0};
        size_t place = take_first(&cells, &label);
        if (cells.is_over || (found.count && place != found.place) || !extend(&found, &label))
            return (run){0};
        found.place = place;
    }
    return found;
}

static int judge(run numbers, const alphabet *symbols, size_t least)
{
    if (numbers.count < least)
        return AS_CELLS;
    alphabet trial = *symbols;
    for (size_t i = 0; i < numbers.count && !symbols->numbers; i++) {
        size_t number = (size_t)numbers.first + i;
        if (number > 9 || alphabet_learn(&trial, '0' + (uint32_t)number) < 0)
            return AS_HEADING;
    }
    return AS_CELLS | AS_HEADING;
}

/* If a line has a part above each cell of a row but the first, their number; or else 0. */
static size_t beside_corner(text_line line, text_line below, const row_style *style)
{
    cutter head, cells;
    row_open(&head, line, style);
    row_open(&cells, below, style);
    row_span names = row_measure(head), first = row_measure(cells);
    bool has_corner =
        cells.separator == ' '
            ? names.end + 1 == first.end && head.at - line.start > cells.at - below.start
            : names.first == first.first + 1 && names.end >= first.end;
    return has_corner && head.separator == cells.separator ? names.end - names.first : 0;
}

size_t headings_list(const frame *whole, const alphabet *symbols, text_line names, frame parts[4])
{
    table all = whole->table, below = all;
    text_line line, second;
    cutter cells;
    *parts = *whole;
    if (all.layout != LAYOUT_LINES || !table_next_cut(&below, &line, &cells) || !cells.separator)
        return 1;
    all.style.separated = below.style.separated = true;
    table body = below;
    /* The first column may count from the first row, or from below a heading. */
    run top = count_along(cells), sides[] = {count_down(all), {0}};
    bool has_body = top.count && table_next_cut(&body, &second, &(cutter){0});
    sides[1] = has_body ? count_down(below) : sides[1];
    size_t least = below.source.at - line.end > 2 ? 2 : MIN_COUNT; /* above Markdown's rule */
    int top_ways = below.source.at < below.source.end ? judge(top, symbols, least) : AS_CELLS;
    int side_ways[] = {judge(sides[0], symbols, MIN_COUNT), judge(sides[1], symbols, MIN_COUNT)};

    /* An empty corner shows a pair of headings, however short. It cannot be a cell that is off,
     * since a count from 0 writes that out. A corner that holds a number heads no column. */
    bool has_corner = has_body && beside_corner(line, second, &all.style);
    if (has_corner && sides[1].count &&
        (top.first == 0 || (judge(top, symbols, 1) & judge(sides[1], symbols, 1)) == AS_HEADING))
        top_ways = AS_HEADING;
    else if (has_corner && top_ways == AS_CELLS && side_ways[1] != AS_CELLS)
        top_ways |= AS_HEADING;
    side_ways[1] = has_corner ? AS_HEADING : top.place == sides[1].place ? side_ways[1] : AS_CELLS;
    if (sides[0].count && names.start && beside_corner(names, line, &all.style) > 1)
        side_ways[0] = AS_HEADING;

    const size_t labels[] = {sides[0].place + 1,
                             top.place + (!has_corner || cells.separator == ' ')};
    size_t count = 0;
    for (int way = 0; way < 4; way++) {
        bool has_top = way & 1, has_side = way & 2;
        frame part = {has_top ? below : has_side ? all : whole->table, whole->rows, whole->columns};
        part.table.labels = has_side ? labels[has_top] : 0;
        part.is_placed = has_top;
        part.has_heading = way;
        part.left = has_top && !has_side ? top.place : 0;
        part.columns = has_top ? top.count - (has_side && !has_corner) : part.columns;
        if (top_ways >> has_top & 1 && side_ways[has_top] >> has_side & 1 &&
            (!whole->columns || whole->columns == part.columns))
            parts[count++] = part;
    }
    return count ? count : 1;
}

#include "common/blanks.h"

#include <sys/param.h>

#include "common/survey.h"

/* Finds the one stretch of `*count` cells along a side that holds all the filled ones. With no
 * count, there is one only if it is the whole side. */
static blanks_verdict place(row_span side, size_t *start, size_t *count)
{
    if (*count == 0) {
        *count = side.size;
        return side.first == 0 && side.end == side.size ? BLANKS_PLACED : BLANKS_AMBIGUOUS;
    }
    if (*count > side.size || *count < side.end - side.first)
        return BLANKS_NONE;
    *start = side.end > *count ? side.end - *count : 0;
    return *start == MIN(side.first, side.size - *count) ? BLANKS_PLACED : BLANKS_AMBIGUOUS;
}

/* An empty line is a row if it has a row's worth of empty cells. Editors strip the spaces from the
 * ends of lines, so where the whole size needs more rows, any line is one. */
static blanks_verdict place_rows(frame *part, survey *shape, bool has_width)
{
    table *rows = &part->table;
    rows->least_size = 0;
    if (rows->labels || rows->layout != LAYOUT_LINES ||
        (part->rows && part->rows == shape->down.filled))
        return BLANKS_PLACED;
    rows->least_size =
        has_width || !shape->down.filled ? part->left + part->columns : shape->across.end;
    row_span down = shape->down.filled < shape->down.size ? survey_table(*rows).down : shape->down;
    bool is_stripped =
        part->rows > down.size && (shape->shows_blanks || shape->across.first > part->left);
    bool is_open = is_stripped ? !has_width : !part->rows && down.filled < down.size;
    /* A shorter line among the rows could stand in for an empty row outside them. */
    is_open |= !is_stripped && down.filled < down.size &&
               down.end - down.first < shape->down.end - shape->down.first;
    rows->least_size = is_stripped ? 1 : rows->least_size;
    shape->down = is_stripped ? shape->down : down;
    blanks_verdict verdict = place(shape->down, &part->top, &part->rows);
    return verdict && is_open ? BLANKS_AMBIGUOUS : verdict;
}

/* A short row may have lost its last spaces, or a cell. It is taken only where the size is given,
 * and the table shows elsewhere that it leaves cells empty. */
static blanks_verdict place_columns(frame *part, survey *shape)
{
    row_span *across = &shape->across;
    bool has_short_rows = across->size < MAX(across->end, part->left + part->columns);
    if (has_short_rows && (!shape->shows_blanks || part->is_placed))
        return BLANKS_NONE;
    across->size = has_short_rows ? shape->longest : across->size;
    bool is_open = has_short_rows && !part->columns;
    blanks_verdict verdict =
        part->is_placed ? BLANKS_PLACED : place(*across, &part->left, &part->columns);
    return is_open ? BLANKS_AMBIGUOUS : verdict;
}

/* Whether a whole reading has passed over nothing that could be a cell. A square may have blanks
 * after its rows, since many programs end each cell with a separator. */
static bool is_tight(const grid_facts *plain, bool has_digits)
{
    return !plain->has_blanks && !plain->gap && plain->columns > 1 &&
           (plain->rows == plain->columns ||
            (!plain->has_tail && (plain->separator != ' ' || has_digits)));
}

/* Without separators a table is a drawing, whose spaces are cells. But they may also part cells:
 * among digits, as in a size line, in every row alike, or in every other column. */
blanks_verdict blanks_place(frame *part, const grid_facts *plain, bool fits, grid_size sizes[2])
{
    table *rows = &part->table;
    const grid_size given = {part->rows, part->columns};
    const char *start = rows->source.at, indent[] = {rows->source.newline, ' ', '\0'};
    bool has_digits = plain->symbols.lit - '0' < 10, is_lines = rows->layout == LAYOUT_LINES;
    bool is_spaced = fits && plain->separator == ' ' && plain->columns > 1;
    if (rows->style.listed || rows->style.decoration || (fits && is_tight(plain, has_digits)) ||
        (rows->layout == LAYOUT_DIVIDED && !is_spaced))
        return BLANKS_NONE;
    rows->style.drawn =
        !is_lines || (!part->has_heading && start + strcspn(start, ",;|\t") >= rows->source.end);
    is_spaced &= rows->style.drawn;
    bool may_be_spaced = is_lines && rows->style.drawn && !fits && !given.columns;
    if (may_be_spaced && has_digits && *start != ' ' && !strstr(start, indent))
        return BLANKS_NONE;

    rows->least_size = !rows->labels;
    survey shape = survey_table(*rows);
    blanks_verdict across = shape.down.size ? place_columns(part, &shape) : BLANKS_NONE;
    blanks_verdict down = across ? place_rows(part, &shape, given.columns) : BLANKS_NONE;
    part->is_placed = true;
    sizes[0] = (grid_size){shape.down.filled,
                           is_spaced ? plain->columns : shape.across.end - shape.across.first};
    sizes[1] = (grid_size){shape.down.size, shape.across.size};
    if (down == BLANKS_PLACED && given.rows && shape.down.filled)
        sizes[0].rows = sizes[1].rows = given.rows;

    bool is_regular = !shape.differs && sizes[0].rows == sizes[1].rows;
    if (!down || (is_spaced && is_regular && (has_digits || plain->rows == plain->columns)))
        return BLANKS_NONE;
    may_be_spaced &= has_digits || (shape.across.parities != 3 && sizes[0].columns > 1);
    return is_spaced || may_be_spaced ? BLANKS_AMBIGUOUS : MAX(down, across);
}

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
 * ends of lines, so where the size needs more rows, any line is one. */
static blanks_verdict place_rows(frame *part, survey *shape)
{
    table *rows = &part->table;
    rows->least_size = 0;
    if (rows->labels || rows->layout != LAYOUT_LINES ||
        (part->rows && part->rows == shape->down.filled))
        return BLANKS_PLACED;
    rows->least_size = shape->down.filled ? shape->across.end : shape->longest;
    row_span down = shape->down.filled < shape->down.size ? survey_table(*rows).down : shape->down;
    if (part->rows > down.size && shape->shows_blanks)
        rows->least_size = 1;
    else
        shape->down = down;
    bool has_gap = !part->rows && down.filled < down.size;
    blanks_verdict verdict = place(shape->down, &part->top, &part->rows);
    return has_gap ? BLANKS_AMBIGUOUS : verdict;
}

/* A short row may have lost its last spaces, or a cell. It is taken only where the size is given,
 * and the table shows elsewhere that it leaves cells empty. */
static blanks_verdict place_columns(frame *part, survey *shape)
{
    row_span *across = &shape->across;
    bool has_short_rows = across->size < MAX(across->end, part->left + part->columns);
    part->takes_short_rows = shape->shows_blanks;
    if (part->is_placed || (has_short_rows && !shape->shows_blanks))
        return has_short_rows && !shape->shows_blanks ? BLANKS_NONE : BLANKS_PLACED;
    across->size = has_short_rows ? shape->longest : across->size;
    bool is_sized = part->columns != 0;
    blanks_verdict verdict = place(*across, &part->left, &part->columns);
    return has_short_rows && !is_sized ? BLANKS_AMBIGUOUS : verdict;
}

/* Spaces among digits more likely part them than stand for cells. A square speaks for itself, since
 * many programs end each cell with a separator, and many people leave a space after a row. */
blanks_verdict blanks_place(frame *part, const grid_facts *plain, grid_size sizes[2])
{
    table *rows = &part->table;
    const char *start = rows->source.at;
    bool has_digits = text_is_digit(*text_skip_space(start));
    bool is_spaced = plain && plain->separator == ' ' && plain->columns > 1;
    bool is_square = plain && plain->rows == plain->columns;
    bool is_tight = plain && !plain->has_blanks && !plain->gap && plain->columns > 1;
    if (rows->style.listed || rows->style.decoration ||
        (is_tight && (is_square || (!plain->has_tail && (!is_spaced || has_digits)))))
        return BLANKS_NONE;
    rows->style.drawn = rows->layout == LAYOUT_LIST ||
                        (!part->has_heading && start + strcspn(start, ",;|\t") >= rows->source.end);
    if (rows->style.drawn && has_digits && !plain && !part->columns)
        return BLANKS_NONE;
    rows->least_size = !rows->labels;
    survey shape = survey_table(*rows);
    size_t given_rows = part->rows;
    blanks_verdict down = shape.down.size ? place_rows(part, &shape) : BLANKS_NONE;
    blanks_verdict across = place_columns(part, &shape);
    part->is_placed = true;
    sizes[0] = (grid_size){shape.down.filled, shape.across.end - shape.across.first};
    sizes[1] = (grid_size){shape.down.size, shape.across.size};
    if (down == BLANKS_PLACED && given_rows && shape.down.filled)
        sizes[0].rows = sizes[1].rows = given_rows;
    if (!down || !across || !is_spaced || !rows->style.drawn)
        return down && across ? MAX(down, across) : BLANKS_NONE;
    sizes[0].columns = plain->columns;
    bool is_regular = !shape.differs && sizes[0].rows == sizes[1].rows;
    return is_regular && (has_digits || is_square) ? BLANKS_NONE : BLANKS_AMBIGUOUS;
}

#include "jetpack/field_text.h"

#include "common/grid.h"
#include "common/try.h"
#include "jetpack/cells.h"

/* Shifts each row into the columns' masks. */
typedef struct {
    grid_sink sink;
    scratch *masks;
} builder;

static puzzled_outcome add_row(grid_sink *sink, const text *source, const grid_row *row)
{
    if (row->columns > FIELD_MAX_COLUMNS)
        return text_fail(source, PUZZLED_TOO_LARGE, row->place, FIELD_TOO_WIDE);
    uint16_t *open = scratch_reserve(((builder *)sink)->masks, row->columns * sizeof *open);
    if (!open)
        return PUZZLED_OUT_OF_MEMORY;
    if (row->index == 0)
        memset(open, 0, row->columns * sizeof *open);
    bool is_added = cells_shift_in(row->cells, row->columns, row->off, row->lit, open);
    return is_added ? PUZZLED_OK : PUZZLED_INVALID_INPUT;
}

static puzzled_outcome refuse(const text *source, const alphabet *symbols, const char *place)
{
    if (!symbols->offs)
        return text_expected(source, place,
                             "the symbol of the option on, or the one other for a free cell");
    if (symbols->off == '0' || symbols->lit == '1')
        return text_expected(source, place, "0 or 1");
    if (cell_symbol(*place) & (SYMBOL_X | SYMBOL_HASH))
        return text_fail(source, PUZZLED_INVALID_INPUT, place,
                         "found both 'X' and '#', expected one kind of obstacle; "
                         "to take both, give --format coci or --format toggle");
    return text_expected(source, place, "'.', 'X' or '#'%s",
                         text_is_visible(*place) ? ""
                                                 : "; name another obstacle with -o on=SYMBOL");
}

alphabet field_text_alphabet(uint32_t on, format_id format)
{
    return on ? (alphabet){.lit = on}
              : (alphabet){.offs = U".", .lits = U"xX#", .mixes_lits = format != FORMAT_UNKNOWN};
}

/* The quick way, for ten lines of '.', 'X' and '#' and no more. False for any other text. */
static bool read_clean(field_memory *memory, text source, size_t columns, field *course,
                       unsigned *seen)
{
    const char *rows[FIELD_ROWS], *at = source.at;
    text_line first;
    if (!columns && text_next_raw_line(&source, &first))
        columns = text_line_size(first);
    if (columns - 1 >= FIELD_MAX_COLUMNS)
        return false;
    for (int row = 0; row < FIELD_ROWS; row++) {
        if (source.end - at < (ptrdiff_t)columns)
            return false;
        rows[row] = at;
        at += columns + (at[columns] == '\r');
        if (at < source.end && *at++ != '\n')
            return false;
    }
    uint16_t *open = scratch_reserve(&memory->open, columns * sizeof *open);
    if (!open || text_skip_space(at) < source.end)
        return false;
    *seen = cells_pack(rows, columns, open, cpu_best());
    course->columns = columns;
    course->open = open;
    return *seen <= SYMBOL_HASH && field_start_is_free(course);
}

/* Whether the first line is the width. A line of zeros and ones could also be a row, and is one if
 * the field is complete with it. */
static bool starts_with_width(const text *source, const grid_style *style, builder *rows)
{
    text quiet = text_quiet(source), below = *source;
    text_line first, second;
    text_next_line(&below, &first);
    size_t size = text_line_size(first);
    if (size == 0 || strspn(first.start, "0123456789\"") < size)
        return false;
    if (strspn(first.start, "01\"") < size)
        return true;
    text_next_line(&below, &second);
    if (style->symbols.offs && cell_symbol(*second.start) != SYMBOL_WRONG)
        return true;
    uint64_t width;
    if (first.start[*first.start == '"'] == '0' || text_numbers(&quiet, first, &width, 1, "") ||
        width > FIELD_MAX_COLUMNS)
        return false;
    grid_facts found;
    return grid_read(&quiet, style, &rows->sink, &found) != PUZZLED_OK && !found.is_ambiguous &&
           (found.lines == FIELD_ROWS || text_line_size(second) != size);
}

static puzzled_outcome read_width(text *source, grid_style *style)
{
    text_line line;
    uint64_t columns;
    text_next_line(source, &line);
    TRY(text_numbers(source, line, &columns, 1, "the number of columns"));
    if (columns == 0)
        return text_fail(source, PUZZLED_INVALID_INPUT, line.start,
                         "found 0, expected the number of columns, at least 1");
    if (columns > FIELD_MAX_COLUMNS)
        return text_fail(source, PUZZLED_TOO_LARGE, line.start, FIELD_TOO_WIDE);
    style->columns = columns;
    style->above = NULL;
    return PUZZLED_OK;
}

puzzled_outcome field_text_read(field_memory *memory, text *source, const titles *skipped,
                                const alphabet *symbols, field *course, format_id *format)
{
    grid_style style = {*symbols, .rows = FIELD_ROWS, .columns = course->columns,
                        .options = SIZE_OPTIONS_COLUMNS, .above = skipped};
    builder rows = {{refuse, add_row, &memory->row_values}, &memory->open};
    if (starts_with_width(source, &style, &rows)) {
        TRY(read_width(source, &style));
        titles_warn(skipped);
    }
    unsigned seen;
    grid_facts found = {.start = source->at};
    if (!symbols->offs || !read_clean(memory, *source, style.columns, course, &seen)) {
        TRY(grid_read(source, &style, &rows.sink, &found));
        course->columns = found.columns;
        course->open = memory->open.data;
        seen = !found.symbols.lit                          ? 0
               : found.symbols.lit == '#' && symbols->offs ? SYMBOL_HASH
                                                           : SYMBOL_X;
    }
    grid_warn(source, &style, &found);
    if (*format == FORMAT_UNKNOWN && seen)
        *format = seen == SYMBOL_X ? FORMAT_COCI : FORMAT_TOGGLE;
    if (course->start.column >= course->columns || field_start_is_free(course))
        return PUZZLED_OK;
    int row = FIELD_ROWS - course->start.height;
    const char *place =
        grid_find(source, &style, (size_t)(row - 1) * course->columns + course->start.column);
    return text_fail(source, PUZZLED_INVALID_INPUT, place ? place : found.start,
                     FIELD_BLOCKED_START, row, course->start.column + 1);
}

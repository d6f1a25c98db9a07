#include "jetpack/field_json.h"

#include "common/json_input.h"
#include "common/try.h"
#include "jetpack/cells.h"

static size_t length_of(const json_t *row)
{
    return json_is_string(row) ? json_string_length(row) : json_array_size(row);
}

/* Shifts a row into the columns' masks. */
static puzzled_outcome add_row(const json_node *row, size_t columns, uint16_t *open)
{
    if (length_of(row->value) != columns)
        return json_expected(row, "a row of %zu cells, as the first", columns);
    const char *symbols = json_string_value(row->value);
    for (size_t i = 0; i < columns; i++) {
        uint64_t is_obstacle = 0;
        if (!symbols) {
            json_node cell = json_item(row, i);
            TRY(json_whole(&cell, 0, 1, &is_obstacle));
        } else if (cell_symbol(symbols[i]) == SYMBOL_WRONG && (symbols[i] | 1) != '1') {
            return json_fail(row, PUZZLED_INVALID_INPUT,
                             "expected '.', 'X', '#', 0 or 1 in column %zu", i + 1);
        } else {
            is_obstacle = symbols[i] != '.' && symbols[i] != '0';
        }
        open[i] = (uint16_t)(open[i] << 1 | !is_obstacle);
    }
    return PUZZLED_OK;
}

static puzzled_outcome read_rows(const json_node *list, size_t columns, uint16_t *open)
{
    for (size_t i = 0; i < columns; i++)
        open[i] = 0;
    for (size_t i = 0; i < FIELD_ROWS; i++) {
        json_node row = json_item(list, i);
        TRY(add_row(&row, columns, open));
    }
    return PUZZLED_OK;
}

static puzzled_outcome read_masks(const json_node *list, size_t columns, uint16_t *open)
{
    for (size_t i = 0; i < columns; i++) {
        json_node column = json_item(list, i);
        uint64_t obstacles = 0;
        TRY(json_whole(&column, 0, FIELD_ALL_ROWS, &obstacles));
        open[i] = (uint16_t)(obstacles ^ FIELD_ALL_ROWS);
    }
    return PUZZLED_OK;
}

static puzzled_outcome read_start(const json_node *root, player *start)
{
    json_node row = json_field(root, "start_row"), column = json_field(root, "start_column");
    json_node on = json_field(root, "start_on");
    uint64_t at[2] = {0};
    bool is_on = start->is_on;
    TRY(json_whole(&row, 1, FIELD_ROWS, &at[0]));
    TRY(json_whole(&column, 1, FIELD_MAX_COLUMNS, &at[1]));
    TRY(json_flag(&on, &is_on));
    const char *name =
        start->is_on > is_on ? "start_on" : format_merge_start(start, at[0], at[1], is_on);
    if (!name)
        return PUZZLED_OK;
    json_node given = json_field(root, name);
    return json_fail(&given, PUZZLED_UNSUPPORTED, FORMAT_TWO_STARTS);
}

static puzzled_outcome read_object(field_memory *memory, const json_node *root, field *course)
{
    static const char *const keys[] = {"board",        "columns",  "start_row",
                                       "start_column", "start_on", NULL};
    json_node rows = json_field(root, "board"), masks = json_field(root, "columns");
    TRY(json_expect_fields(root, keys));
    TRY(read_start(root, &course->start));
    if (rows.value && masks.value)
        return json_fail(&masks, PUZZLED_INVALID_INPUT, "expected either board or columns");
    if (!masks.value && json_array_size(rows.value) != FIELD_ROWS)
        return json_expected(&rows, "a list of 10 rows");

    json_node sized = masks.value ? masks : json_item(&rows, 0);
    size_t columns = masks.value ? json_array_size(masks.value) : length_of(sized.value);
    if (columns == 0)
        return json_expected(&sized, "at least one column");
    if (columns > FIELD_MAX_COLUMNS)
        return json_fail(&sized, PUZZLED_TOO_LARGE, FIELD_TOO_WIDE);
    uint16_t *open = scratch_reserve(&memory->open, columns * sizeof *open);
    if (!open)
        return PUZZLED_OUT_OF_MEMORY;
    TRY(masks.value ? read_masks(&masks, columns, open) : read_rows(&rows, columns, open));
    course->columns = columns;
    course->open = open;
    if (course->start.column >= columns || field_start_is_free(course))
        return PUZZLED_OK;
    return json_fail(masks.value ? &masks : &rows, PUZZLED_INVALID_INPUT, FIELD_BLOCKED_START,
                     FIELD_ROWS - course->start.height, course->start.column + 1);
}

puzzled_outcome field_json_read(field_memory *memory, const text *source, field *course)
{
    json_node root;
    TRY(json_input_read(&root, source));
    puzzled_outcome outcome = read_object(memory, &root, course);
    json_input_release(&root);
    return outcome;
}

#include "read/json_answer.h"

#include "common/try.h"
#include "read/json_board.h"
#include "read/tally.h"

static puzzled_outcome count_solutions(const json_node *root, size_t count)
{
    json_node list = json_field(root, "solutions");
    if (list.value)
        TRY(json_expect_fields(root, (const char *const[]){"solutions", NULL}));
    if (list.value && !json_is_array(list.value))
        return json_expected(&list, "a list with a solution for each board");
    size_t given = list.value ? json_array_size(list.value) : 1;
    if (given == count)
        return PUZZLED_OK;
    return json_fail(&list, PUZZLED_WRONG_ANSWER, "found %zu, expected %zu: one for each board",
                     given, count);
}

puzzled_outcome json_answer_open(json_node *root, const text *source, size_t count)
{
    TRY(json_input_read(root, source));
    puzzled_outcome outcome = count_solutions(root, count);
    if (outcome != PUZZLED_OK)
        json_input_release(root);
    return outcome;
}

/* Reads a number for each cell of `shape`, or for each button. */
static puzzled_outcome read_cells(const json_node *list, const rules *game, board shape,
                                  const board *lights, uint64_t *total, board_list *memory,
                                  board *cells)
{
    json_shape given;
    TRY(json_board_measure(list, &given));
    if (given.rows * given.columns != board_cell_count(&shape) ||
        (!given.is_flat && given.rows != shape.rows))
        return json_fail(list, PUZZLED_WRONG_ANSWER,
                         "found %" PRIu64 " x %" PRIu64 " (rows x columns), expected %u x %u",
                         given.rows, given.columns, shape.rows, shape.columns);
    /* Buttons of their own have no holes, so neither may their presses. */
    static const uint8_t none[RULES_MAX_BUTTONS];
    board no_holes = {shape.rows, shape.columns, false, none};
    *cells = (board){shape.rows, shape.columns, game->states == 2};
    return json_board_read(list, game->states, lights ? lights : &no_holes, total, memory, cells);
}

/* A tap is [row, column], or the number of a button where the puzzle has its own. */
static puzzled_outcome read_tap(const json_node *tap, const rules *game, uint64_t at[2])
{
    at[0] = 1;
    if (game->buttons)
        return json_whole(tap, 0, UINT32_MAX, &at[1]);
    if (json_array_size(tap->value) != 2)
        return json_expected(tap, "[row, column]");
    for (size_t i = 0; i < 2; i++) {
        json_node number = json_item(tap, i);
        TRY(json_whole(&number, 0, UINT32_MAX, &at[i]));
    }
    return PUZZLED_OK;
}

static puzzled_outcome read_taps(const json_node *list, size_t index, const rules *game,
                                 const board *lights, board_list *memory, claim *said)
{
    tally counts;
    if (!json_is_array(list->value))
        return json_expected(list, "a list of taps");
    if (!tally_begin(&counts, game, lights, memory))
        return PUZZLED_OUT_OF_MEMORY;
    said->steps = json_array_size(list->value);
    for (uint64_t i = 0; i < said->steps; i++) {
        json_node tap = json_item(list, i);
        uint64_t at[2] = {0};
        TRY(read_tap(&tap, game, at));
        const char *fault = tally_add(&counts, at[0], at[1]);
        if (!fault)
            continue;
        tally_point_at(list->source->job, i + 1, at[0], at[1]);
        return json_fail(&tap, PUZZLED_WRONG_ANSWER, TALLY_BAD_PRESS, i + 1, index + 1, at[0],
                         at[1], fault);
    }
    said->cells = counts.presses;
    return PUZZLED_OK;
}

puzzled_outcome json_answer_read(const json_node *root, size_t index, const rules *game,
                                 const board *lights, board_list *memory, claim *said)
{
    static const char *const keys[] = {"presses", "taps",    "impossible", "proof",
                                       "steps",   "optimal", NULL};
    json_node list = json_field(root, "solutions");
    json_node given = list.value ? json_item(&list, index) : *root;
    TRY(json_expect_fields(&given, keys));
    json_node presses = json_field(&given, "presses"), proof = json_field(&given, "proof");
    json_node impossible = json_field(&given, "impossible"), taps = json_field(&given, "taps");
    TRY(json_flag(&impossible, &said->impossible));
    if (said->impossible + !!presses.value + !!taps.value != 1 ||
        (proof.value && !said->impossible))
        return json_fail(&given, PUZZLED_INVALID_INPUT,
                         "expected either presses, or taps, or impossible with or without a proof");
    if (said->impossible)
        return proof.value ? read_cells(&proof, game, *lights, lights, NULL, memory, &said->cells)
                           : PUZZLED_OK;
    if (taps.value)
        return read_taps(&taps, index, game, lights, memory, said);
    return read_cells(&presses, game, rules_buttons(game, lights), game->buttons ? NULL : lights,
                      &said->steps, memory, &said->cells);
}

#include "read/json_puzzle.h"

#include "common/try.h"
#include "read/json_board.h"
#include "read/target.h"

static puzzled_outcome refuse_option(const json_node *field)
{
    return json_fail(field, PUZZLED_UNSUPPORTED,
                     "the option %s says something else; give it in one place only", field->key);
}

static bool have_same_press(const rules *a, const rules *b)
{
    return a->press == b->press &&
           (a->press != PRESS_MASK ||
            (a->mask.rows == b->mask.rows && a->mask.columns == b->mask.columns &&
             memcmp(a->mask.cells, b->mask.cells, board_size(&a->mask)) == 0));
}

static puzzled_outcome read_press(rules *game, const json_node *field, workspace *memory)
{
    if (!json_is_string(field->value))
        return json_expected(field, "a string, such as \"cross\" or \"010/111/010\"");
    /* The option's mask is in memory->pattern, and stays there if the two agree. */
    bool has_option = game->press != PRESS_CROSS;
    rules own = *game;
    const char *expected;
    if (!rules_parse_press(&own, json_string_value(field->value),
                           has_option ? &memory->row : &memory->pattern, &expected))
        return PUZZLED_OUT_OF_MEMORY;
    if (expected)
        return json_expected(field, "%s", expected);
    if (has_option)
        return have_same_press(&own, game) ? PUZZLED_OK : refuse_option(field);
    *game = own;
    return PUZZLED_OK;
}

static puzzled_outcome read_rules(rules *game, const json_node *root, workspace *memory)
{
    json_node states = json_field(root, "states"), wrap = json_field(root, "wrap");
    json_node pattern = json_field(root, "press");
    uint64_t count = game->states;
    bool wraps = game->wrap;
    TRY(json_whole(&states, 2, SOLVER_MAX_STATES, &count));
    TRY(json_flag(&wrap, &wraps));
    if (game->states != 2 && count != game->states)
        return refuse_option(&states);
    if (game->wrap && !wraps)
        return refuse_option(&wrap);
    game->states = (uint8_t)count;
    game->wrap = wraps;
    return pattern.value ? read_press(game, &pattern, memory) : PUZZLED_OK;
}

static puzzled_outcome read_board(puzzle *task, const json_node *list, bool is_wired,
                                  workspace *memory)
{
    json_shape given;
    TRY(json_board_measure(list, &given));
    uint64_t cells = given.rows * given.columns;
    uint64_t rows = given.is_flat ? notation_rows_of(&task->style, cells) : given.rows;
    if (is_wired && cells > SOLVER_MAX_VARIANT_CELLS)
        return json_fail(list, PUZZLED_TOO_LARGE,
                         "found %" PRIu64 " lights, but with buttons there may be at most 2,500",
                         cells);
    const char *limit =
        board_limit(rows, cells / rows, given.has_holes || !rules_are_classic(&task->rules));
    if (limit)
        return json_fail(list, PUZZLED_TOO_LARGE, BOARD_TOO_LARGE, rows, cells / rows, limit);

    uint8_t states = task->rules.states;
    task->is_flat = given.is_flat;
    task->first =
        (board){(uint32_t)rows, (uint32_t)(cells / rows), states == 2 && !given.has_holes};
    TRY(json_board_read(list, states, NULL, NULL, &memory->boards, &task->first));
    if (given.is_flat && !is_wired)
        notation_warn_of_square(&task->style, list->source->job, &task->first);
    return PUZZLED_OK;
}

static puzzled_outcome wire_button(const json_node *button, size_t cells, uint8_t *matrix)
{
    if (!json_is_array(button->value))
        return json_expected(button, "a list of the lights that the button changes");
    for (size_t i = 0; i < json_array_size(button->value); i++) {
        json_node item = json_item(button, i);
        uint64_t light = 0;
        if (!json_is_number(item.value) || json_number_value(item.value) == 0)
            return json_expected(&item, "a light from 1 to %zu, as lights count from 1", cells);
        TRY(json_whole(&item, 1, cells, &light));
        if (!rules_wire(matrix, cells, button->index, light - 1))
            return json_expected(&item, "each light only once in a button");
    }
    return PUZZLED_OK;
}

static puzzled_outcome read_buttons(puzzle *task, const json_node *list, workspace *memory)
{
    size_t count = json_array_size(list->value), cells = board_cell_count(&task->first);
    if (task->rules.press != PRESS_CROSS || task->rules.wrap)
        return json_fail(list, PUZZLED_UNSUPPORTED,
                         "they say what each press does, so they do not go with press and wrap");
    if (count == 0)
        return json_expected(list, "a list of at least one button");
    if (count > RULES_MAX_BUTTONS)
        return json_fail(list, PUZZLED_TOO_LARGE, "found %zu, but there may be at most 2,500",
                         count);
    uint8_t *matrix = rules_set_buttons(&task->rules, (uint32_t)count, cells, &memory->pattern);
    if (!matrix)
        return PUZZLED_OUT_OF_MEMORY;
    for (size_t i = 0; i < count; i++) {
        json_node button = json_item(list, i);
        TRY(wire_button(&button, cells, matrix));
    }
    return PUZZLED_OK;
}

static puzzled_outcome read_targets(puzzle *task, const json_node *list, workspace *memory)
{
    const board *lights = &task->first;
    json_shape given;
    TRY(json_board_measure(list, &given));
    if (given.rows * given.columns != board_cell_count(lights) ||
        (!given.is_flat && given.rows != lights->rows))
        return json_expected(list, "one state, or one for each of the board's %u x %u lights",
                             lights->rows, lights->columns);
    rules *game = &task->rules;
    game->targets = (board){lights->rows, lights->columns, game->states == 2};
    memory->targets.size = 0;
    return json_board_read(list, game->states, lights, NULL, &memory->targets, &game->targets);
}

static puzzled_outcome read_target(puzzle *task, const json_node *field, workspace *memory)
{
    rules *game = &task->rules;
    task->has_target = true;
    if (json_is_array(field->value))
        return read_targets(task, field, memory);
    uint64_t state = 0;
    if (json_is_string(field->value)) {
        int named = target_named(json_string_value(field->value), game->states);
        if (named < 0)
            return json_expected(field, "\"off\", \"on\", a state, or a list of states");
        state = (uint64_t)named;
    } else {
        TRY(json_whole(field, 0, game->states - 1U, &state));
    }
    game->target = (uint8_t)state;
    return PUZZLED_OK;
}

static puzzled_outcome read_object(puzzle *task, const json_node *root, workspace *memory)
{
    static const char *const keys[] = {"board", "buttons", "states", "target",
                                       "press", "wrap",    NULL};
    json_node lights = json_field(root, "board"), buttons = json_field(root, "buttons");
    json_node target = json_field(root, "target");
    TRY(json_expect_fields(root, keys));
    TRY(read_rules(&task->rules, root, memory));
    TRY(read_board(task, &lights, buttons.value, memory));
    if (buttons.value)
        TRY(read_buttons(task, &buttons, memory));
    return target.value ? read_target(task, &target, memory) : PUZZLED_OK;
}

puzzled_outcome json_puzzle_read(puzzle *task, const text *source, workspace *memory)
{
    json_node root;
    TRY(json_input_read(&root, source));
    puzzled_outcome outcome = read_object(task, &root, memory);
    json_input_release(&root);
    return outcome;
}

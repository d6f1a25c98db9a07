#include "rules.h"

#include "common/option.h"
#include "common/try.h"
#include "solver/solver.h"

enum { PATTERN_SIDE = 3, PATTERN_CELLS = 9 };

static const struct {
    const char *name;
    uint8_t mask[PATTERN_CELLS];
} patterns[] = {
    [PRESS_CROSS] = {"cross", {0, 1, 0, 1, 1, 1, 0, 1, 0}},
    [PRESS_DIAGONAL] = {"diagonal", {1, 0, 1, 0, 1, 0, 1, 0, 1}},
    [PRESS_SQUARE] = {"square", {1, 1, 1, 1, 1, 1, 1, 1, 1}},
    [PRESS_LINES] = {"lines"},
};

void rules_set_pattern(rules *self, press pattern)
{
    self->press = pattern;
    self->mask = (board){PATTERN_SIDE, PATTERN_SIDE, false, patterns[pattern].mask};
}

const char *rules_press_name(press pattern)
{
    return patterns[pattern].name;
}

const char *rules_set_mask(rules *self, const board *mask)
{
    if (mask->rows % 2 == 0 || mask->columns % 2 == 0)
        return "a mask with a centre, so an odd number of rows and of columns";
    if (board_cell_count(mask) > RULES_MAX_MASK_CELLS)
        return "a mask of at most 10,000 cells";
    if (board_sum(mask) == 0)
        return "a mask that changes at least one cell";
    self->press = PRESS_MASK;
    self->mask = *mask;
    /* A cross that is spelled out is still the classic game. */
    if (mask->rows == PATTERN_SIDE && mask->columns == PATTERN_SIDE &&
        memcmp(mask->cells, patterns[PRESS_CROSS].mask, PATTERN_CELLS) == 0)
        rules_set_pattern(self, PRESS_CROSS);
    return NULL;
}

/* Reads rows such as 010/111/010 into `cells`, with the same result as rules_set_mask. */
static const char *parse_mask(rules *self, const char *at, uint8_t *cells)
{
    board mask = {.columns = (uint32_t)strspn(at, "01"), .cells = cells};
    do {
        size_t size = strspn(at, "01");
        if (size == 0 || (at[size] && at[size] != '/'))
            return "cross, diagonal, square, lines or a mask such as 010/111/010";
        if (size != mask.columns)
            return "a mask whose rows have one length";
        while (size--)
            *cells++ = *at++ == '1';
        mask.rows++;
    } while (*at++);
    return rules_set_mask(self, &mask);
}

bool rules_parse_press(rules *self, const char *written, scratch *memory, const char **expected)
{
    *expected = NULL;
    for (press pattern = 0; pattern < PRESS_MASK; pattern++) {
        if (strcmp(written, patterns[pattern].name) == 0) {
            rules_set_pattern(self, pattern);
            return true;
        }
    }
    uint8_t *cells = scratch_reserve(memory, strlen(written));
    if (cells)
        *expected = parse_mask(self, written, cells);
    return cells;
}

puzzled_outcome rules_read(rules *self, const puzzled_job *job, scratch *memory)
{
    uint64_t states = 2;
    TRY(option_integer(job, "states", 2, SOLVER_MAX_STATES, &states));
    *self = (rules){.states = (uint8_t)states};
    TRY(option_boolean(job, "wrap", &self->wrap));
    const char *given = job->host->option(job, "press"), *expected;
    if (!rules_parse_press(self, given, memory, &expected))
        return PUZZLED_OUT_OF_MEMORY;
    if (!expected)
        return PUZZLED_OK;
    return job->host->fail(job, PUZZLED_INVALID_INPUT,
                           "option press: found \"%.100s\", expected %s", given, expected);
}

uint8_t *rules_set_buttons(rules *self, uint32_t buttons, size_t cells, scratch *memory)
{
    size_t size = rules_matrix_size(buttons, cells);
    uint8_t *matrix = scratch_reserve(memory, size);
    self->press = PRESS_MATRIX;
    self->buttons = buttons;
    self->matrix = matrix;
    return matrix ? memset(matrix, 0, size) : NULL;
}

bool rules_subtract_targets(const rules *self, const board *lights, scratch *memory, board *excess)
{
    const board *targets = &self->targets;
    *excess = *lights;
    if (!targets->cells)
        return true;
    excess->packed = lights->packed && targets->packed;
    uint8_t *cells = scratch_reserve(memory, board_size(excess) + BITMAP_PADDING);
    for (size_t i = 0; cells && i < board_size(excess); i++) {
        if (excess->packed)
            cells[i] = lights->cells[i] ^ targets->cells[i];
        else if (board_cell(lights, i) == BOARD_HOLE)
            cells[i] = BOARD_HOLE;
        else
            cells[i] =
                (board_cell(lights, i) + self->states - board_cell(targets, i)) % self->states;
    }
    excess->cells = cells;
    return cells;
}

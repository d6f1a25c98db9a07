#include "replay.h"

/* Which of the 64 cells at a place are toggled by a whole bitmap of presses. */
static inline uint64_t toggled(const board *presses, uint32_t row, uint32_t column)
{
    uint64_t own = board_word(presses, row, column);
    uint64_t word = own ^ own << 1 ^ own >> 1;
    if (column > 0)
        word ^= (uint64_t)board_at(presses, row, column - 1) << 63;
    if (column + 64 < presses->columns)
        word ^= board_at(presses, row, column + 64);
    if (row > 0)
        word ^= board_word(presses, row - 1, column);
    if (row + 1 < presses->rows)
        word ^= board_word(presses, row + 1, column);
    return word & board_word_mask(presses, column);
}

static void replay_plain(board lights, board presses, uint8_t *room)
{
    presses.packed = true; /* it is, but the compiler cannot know */
    for (uint32_t row = 0; row < lights.rows; row++, room += bitmap_stride(lights.columns)) {
        for (uint32_t column = 0; column < lights.columns; column += 64) {
            uint64_t word =
                htobe64(board_word(&lights, row, column) ^ toggled(&presses, row, column));
            memcpy(room + column / 8, &word, sizeof word);
        }
    }
}

/* Each cell toggles the cells that toggle it. So no press changes the sum of the weighted cells
 * exactly when pressing all of them changes nothing. */
static bool proves_plain(const board *lights, bool target_on, const board *weights)
{
    uint64_t overlap = 0;
    for (uint32_t row = 0; row < lights->rows; row++) {
        for (uint32_t column = 0; column < lights->columns; column += 64) {
            if (toggled(weights, row, column))
                return false;
            uint64_t word = board_word(lights, row, column);
            overlap ^= (target_on ? ~word : word) & board_word(weights, row, column);
        }
    }
    return __builtin_parityll(overlap);
}

/* Where a line of the mask falls along one side of the board, or -1 if it falls off. */
static int land(const rules *game, size_t centre, uint32_t line, uint32_t mask_side, uint32_t side)
{
    int at = (int)(centre + line) - (int)(mask_side / 2), length = (int)side;
    if (game->wrap)
        return (at % length + length) % length;
    return at >= 0 && at < length ? at : -1;
}

static void reach_by_mask(const rules *game, const board *lights, size_t pressed, reach *changed)
{
    const board *mask = &game->mask;
    bool seen[SOLVER_MAX_VARIANT_CELLS];
    memset(seen, false, board_cell_count(lights));
    for (uint32_t i = 0; i < mask->rows; i++) {
        int row = land(game, pressed / lights->columns, i, mask->rows, lights->rows);
        for (uint32_t j = 0; row >= 0 && j < mask->columns; j++) {
            int column = land(game, pressed % lights->columns, j, mask->columns, lights->columns);
            if (column < 0 || !board_at(mask, i, j))
                continue;
            size_t cell = (size_t)row * lights->columns + (size_t)column;
            if (!seen[cell] && board_cell(lights, cell) != BOARD_HOLE)
                changed->cells[changed->count++] = (uint16_t)cell;
            seen[cell] = true;
        }
    }
}

static void reach_by_matrix(const rules *game, const board *lights, size_t pressed, reach *changed)
{
    size_t cells = board_cell_count(lights);
    for (size_t cell = 0, bit = pressed * cells; cell < cells; cell++, bit++) {
        if (game->matrix[bit / 8] >> (7 - bit % 8) & 1 && board_cell(lights, cell) != BOARD_HOLE)
            changed->cells[changed->count++] = (uint16_t)cell;
    }
}

static void reach_by_lines(const board *lights, size_t pressed, reach *changed)
{
    size_t columns = lights->columns;
    for (size_t cell = 0; cell < board_cell_count(lights); cell++) {
        bool is_in_line =
            cell / columns == pressed / columns || cell % columns == pressed % columns;
        if (is_in_line && board_cell(lights, cell) != BOARD_HOLE)
            changed->cells[changed->count++] = (uint16_t)cell;
    }
}

void replay_reach(const rules *game, const board *lights, size_t pressed, reach *changed)
{
    changed->count = 0;
    if (!game->buttons && board_cell(lights, pressed) == BOARD_HOLE)
        return;
    if (game->press == PRESS_MATRIX)
        reach_by_matrix(game, lights, pressed, changed);
    else if (game->press == PRESS_LINES)
        reach_by_lines(lights, pressed, changed);
    else
        reach_by_mask(game, lights, pressed, changed);
}

static void replay_variant(const rules *game, const board *lights, const board *presses,
                           uint8_t *cells)
{
    size_t count = board_cell_count(lights);
    for (size_t cell = 0; cell < count; cell++)
        cells[cell] = board_cell(lights, cell);
    for (size_t pressed = 0; pressed < board_cell_count(presses); pressed++) {
        uint8_t times = board_cell(presses, pressed);
        if (times == 0)
            continue;
        reach changed;
        replay_reach(game, lights, pressed, &changed);
        for (size_t i = 0; i < changed.count; i++)
            cells[changed.cells[i]] = (cells[changed.cells[i]] + times) % game->states;
    }
}

static bool proves_variant(const rules *game, const board *lights, const board *weights)
{
    unsigned distance = 0;
    for (size_t cell = 0; cell < board_cell_count(lights); cell++) {
        if (board_cell(lights, cell) == BOARD_HOLE)
            continue;
        distance +=
            board_cell(weights, cell) * (game->states + game->target - board_cell(lights, cell));
    }
    board buttons = rules_buttons(game, lights);
    for (size_t pressed = 0; pressed < board_cell_count(&buttons); pressed++) {
        reach changed;
        replay_reach(game, lights, pressed, &changed);
        unsigned change = 0;
        for (size_t i = 0; i < changed.count; i++)
            change += board_cell(weights, changed.cells[i]);
        if (change % game->states != 0)
            return false;
    }
    return distance % game->states != 0;
}

board replay_presses(const rules *game, const board *lights, const board *presses, uint8_t *room)
{
    bool plain = rules_are_plain(game, lights);
    if (plain)
        replay_plain(*lights, *presses, room);
    else
        replay_variant(game, lights, presses, room);
    return (board){lights->rows, lights->columns, plain, room};
}

bool replay_proves(const rules *game, const board *lights, const board *weights)
{
    return rules_are_plain(game, lights) ? proves_plain(lights, game->target, weights)
                                         : proves_variant(game, lights, weights);
}

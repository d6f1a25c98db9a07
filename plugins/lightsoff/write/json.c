/* The output holds only numbers and fixed words, so it is written directly. */
#include "write/json.h"

#include <sys/param.h>

enum { CELL_SIZE = 3, ROW_SIZE = 4, FRAME_SIZE = 100 };

size_t json_size(const puzzle *task, const board *lights)
{
    size_t cells = MAX(board_cell_count(lights), task->rules.buttons);
    return CELL_SIZE * cells + ROW_SIZE * (size_t)lights->rows + FRAME_SIZE;
}

static void write_cells(writer *out, const board *cells, bool is_flat)
{
    writer_text(out, is_flat ? "[" : "[[");
    for (uint32_t row = 0; row < cells->rows; row++) {
        if (row > 0)
            writer_text(out, is_flat ? ", " : "], [");
        char *at = writer_room(out, CELL_SIZE * (size_t)cells->columns);
        for (uint32_t column = 0; column < cells->columns; column++) {
            *at++ = (char)('0' + board_at(cells, row, column));
            *at++ = ',';
            *at++ = ' ';
        }
        out->at = at - 2;
    }
    writer_text(out, is_flat ? "]" : "]]");
}

void json_write_solution(writer *out, const puzzle *task, size_t index, const solution *found)
{
    const solver_result *result = &found->result;
    if (task->count > 1)
        writer_text(out, index == 0 ? "{\"solutions\": [\n" : ",\n");
    if (result->status == SOLVER_SOLVED) {
        writer_text(out, "{\"presses\": ");
        write_cells(out, &found->cells, task->is_flat || task->rules.buttons);
        writer_text(out, ", \"steps\": ");
        writer_number(out, result->steps, ',');
        writer_text(out, result->optimal ? " \"optimal\": true}" : " \"optimal\": false}");
    } else {
        writer_text(out, "{\"impossible\": true, \"proof\": ");
        write_cells(out, &found->cells, task->is_flat);
        writer_char(out, '}');
    }
    if (index + 1 == task->count)
        writer_text(out, task->count > 1 ? "\n]}\n" : "\n");
}

static void write_press(writer *out, const rules *game)
{
    writer_text(out, ", \"press\": \"");
    if (game->press != PRESS_MASK)
        writer_text(out, rules_press_name(game->press));
    for (size_t i = 0; game->press == PRESS_MASK && i < board_cell_count(&game->mask); i++) {
        if (i > 0 && i % game->mask.columns == 0)
            writer_char(out, '/');
        writer_char(out, (char)('0' + board_cell(&game->mask, i)));
    }
    writer_char(out, '"');
}

void json_write_puzzle(writer *out, const puzzle *task)
{
    const rules *game = &task->rules;
    writer_text(out, "{\"board\": ");
    write_cells(out, &task->first, false);
    if (game->states != 2)
        writer_print(out, ", \"states\": %d", game->states);
    if (game->press != PRESS_CROSS)
        write_press(out, game);
    if (game->wrap)
        writer_text(out, ", \"wrap\": true");
    if (game->target)
        writer_print(out, ", \"target\": %d", game->target);
    if (game->targets.cells) {
        writer_text(out, ", \"target\": ");
        write_cells(out, &game->targets, false);
    }
    writer_text(out, "}\n");
}

#include "read/flip.h"

#include <stdlib.h>

#include "common/try.h"

static int hex_value(char c)
{
    if (text_is_digit(c))
        return c - '0';
    c |= 0x20;
    return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

/* Reads a number, and one of the characters in `after`. */
static puzzled_outcome read_side(const text *source, const char **at, const char *after,
                                 uint64_t *side)
{
    char *end = NULL;
    *side = text_is_digit(**at) ? strtoull(*at, &end, 10) : 0;
    if (*side == 0)
        return text_expected(source, *at, "a side from 1 up, as in the game ID 3x3:MATRIX,BOARD");
    if (!*end || !strchr(after, *end))
        return text_expected(source, end, "'%c', as in the game ID 3x3:MATRIX,BOARD", *after);
    *at = end + 1;
    return PUZZLED_OK;
}

static puzzled_outcome read_bits(const text *source, const char **at, size_t count,
                                 const char *name, uint8_t *bits)
{
    size_t digits = (count + 3) / 4;
    int value = 0;
    for (size_t i = 0; i < digits; i++, ++*at) {
        value = hex_value(**at);
        if (value < 0)
            return text_expected(source, *at, "hex digit %zu of the %s's %zu", i + 1, name, digits);
        bits[i / 2] = (uint8_t)(i % 2 ? bits[i / 2] | value : value << 4);
    }
    size_t spare = 4 * digits - count;
    if (value & ((1 << spare) - 1))
        return text_expected(source, *at - 1, "a last digit that pads the %s with zeros", name);
    return PUZZLED_OK;
}

/* The ID's board is one run of bits, while each row of a bitmap starts a byte. */
static puzzled_outcome add_board(store *boards, const uint8_t *bits, board *shape)
{
    const board run = {1, (uint32_t)board_cell_count(shape), true, bits};
    uint8_t *cells = store_add(boards, shape);
    if (!cells)
        return PUZZLED_OUT_OF_MEMORY;
    for (uint32_t i = 0; i < run.columns; i++)
        board_row_put(cells + i / shape->columns * board_stride(shape), true, i % shape->columns,
                      board_at(&run, 0, i));
    shape->cells = cells;
    return PUZZLED_OK;
}

puzzled_outcome flip_read(text *source, workspace *memory, puzzle *found)
{
    text_line line;
    text_next_line(source, &line);
    const char *at = line.start;
    uint64_t rows, columns;
    TRY(read_side(source, &at, "xX", &columns));
    TRY(read_side(source, &at, ":", &rows));
    const char *limit = board_limit(rows, columns, true);
    if (limit)
        return text_fail(source, PUZZLED_TOO_LARGE, line.start, BOARD_TOO_LARGE, rows, columns,
                         limit);

    size_t cells = rows * columns;
    uint8_t lights[SOLVER_MAX_VARIANT_CELLS / 8 + 1] = {0};
    uint8_t *matrix = scratch_reserve(&memory->pattern, rules_matrix_size(cells));
    if (!matrix)
        return PUZZLED_OUT_OF_MEMORY;
    TRY(read_bits(source, &at, cells * cells, "matrix", matrix));
    if (*at != ',')
        return text_expected(source, at, "',' after the matrix");
    at++;
    TRY(read_bits(source, &at, cells, "board", lights));
    source->at = at;
    TRY(text_expect_end(source, "nothing after the game ID"));

    found->rules.press = PRESS_MATRIX;
    found->rules.matrix = matrix;
    found->first = (board){(uint32_t)rows, (uint32_t)columns, true};
    return add_board(&memory->boards, lights, &found->first);
}

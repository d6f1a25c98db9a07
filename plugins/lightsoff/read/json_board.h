/* Numbers for a board's cells in JSON: a list of rows, or one flat list. A row is a list of numbers
 * or a string of symbols, and null is a hole. */
#pragma once

#include "board_list.h"
#include "common/json_input.h"

typedef struct json_shape {
    uint64_t rows, columns; /* a flat list is one row */
    bool is_flat, has_holes;
} json_shape;

/* Fails unless the node is a list with at least one cell, in rows of one length. */
puzzled_outcome json_board_measure(const json_node *list, json_shape *found);

/* Adds a measured list to `boards`, as one of a given shape with as many cells. Where `holes` is
 * not NULL, null is allowed only on that board's holes, and is read as 0. Where `total` is
 * not NULL, the numbers are counts, which are added to it and wrap round. */
puzzled_outcome json_board_read(const json_node *list, uint8_t states, const board *holes,
                                uint64_t *total, board_list *boards, board *shape);

/* Boards one after another in a buffer that grows, and that is kept between jobs. A board costs
 * five bytes more than its cells, so a file of millions of tiny ones stays small. */
#pragma once

#include "board.h"

/* All zero is an empty one. A board's place is what `size` was before it was begun, and setting
 * `size` back drops boards. */
typedef struct board_list {
    uint8_t *data;
    size_t size, capacity;
} board_list;

/* Begins a board. Its cells follow through board_list_room, and board_list_finish ends it. */
void board_list_begin(board_list *self);

/* Room for `size` bytes of cells and a bitmap's padding, or NULL if memory is short. Add to
 * self->size what was filled. The boards that are already there may move. */
uint8_t *board_list_room(board_list *self, size_t size);

void board_list_finish(board_list *self, size_t place, const board *shape);

/* Adds a whole board, and returns its cells for the caller to fill; NULL if memory is short. */
uint8_t *board_list_add(board_list *self, const board *shape);

board board_list_at(const board_list *self, size_t place);

/* The board after one in a list, which must not be the last. */
board board_list_next(const board *previous);

void board_list_release(board_list *self);

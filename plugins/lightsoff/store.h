/* Boards one after another in a buffer that grows, and that is kept between jobs. A board costs
 * five bytes more than its cells, so a file of millions of tiny ones stays small. */
#pragma once

#include "board.h"

/* All zero is an empty one. A board's place is what `size` was before it was begun, and setting
 * `size` back drops boards. */
typedef struct store {
    uint8_t *data;
    size_t size, capacity;
} store;

/* Begins a board. Its cells follow through store_room, and store_finish ends it. */
void store_begin(store *self);

/* Room for `size` bytes of cells and a bitmap's padding, or NULL if memory is short. Add to
 * self->size what was filled. The boards that are already there may move. */
uint8_t *store_room(store *self, size_t size);

void store_finish(store *self, size_t place, const board *shape);

/* Adds a whole board, and returns its cells for the caller to fill; NULL if memory is short. */
uint8_t *store_add(store *self, const board *shape);

board store_board(const store *self, size_t place);

/* The board after one in a store, which must not be the last. */
board store_next(const board *previous);

void store_release(store *self);

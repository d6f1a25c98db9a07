#pragma once

#include <protobuf-c/protobuf-c.h>
#include <puzzled/plugin.h>

#include "board_list.h"

/* A board's cells as a message gives them: as numbers, or else as a bitmap. */
typedef struct typed_board {
    size_t number;     /* of the board, from 1 */
    const char *field; /* for errors */
    size_t count;
    const uint32_t *numbers;
    ProtobufCBinaryData bitmap;
} typed_board;

/* Adds the cells to a list, in a given shape and each below `states`. *cells is where they are. */
puzzled_outcome typed_board_read(const typed_board *self, const puzzled_job *job,
                                 const board *shape, uint8_t states, board_list *boards,
                                 uint8_t **cells);

#include "board_list.h"

#include <stdlib.h>

typedef struct __attribute__((packed)) {
    uint16_t rows, columns;
    bool packed;
} label;

void board_list_begin(board_list *self)
{
    self->size += sizeof(label);
}

uint8_t *board_list_room(board_list *self, size_t size)
{
    size_t needed = self->size + size + BITMAP_PADDING;
    if (needed > self->capacity) {
        size_t capacity = needed + self->capacity / 2;
        uint8_t *data = realloc(self->data, capacity);
        if (!data)
            return NULL;
        self->data = data;
        self->capacity = capacity;
    }
    return self->data + self->size;
}

void board_list_finish(board_list *self, size_t place, const board *shape)
{
    label *head = (label *)(self->data + place);
    *head = (label){(uint16_t)shape->rows, (uint16_t)shape->columns, shape->packed};
}

uint8_t *board_list_add(board_list *self, const board *shape)
{
    size_t place = self->size;
    board_list_begin(self);
    uint8_t *cells = board_list_room(self, board_size(shape));
    if (!cells)
        return NULL;
    self->size += board_size(shape);
    board_list_finish(self, place, shape);
    return cells;
}

static board labelled(const uint8_t *at)
{
    const label *head = (const label *)at;
    return (board){head->rows, head->columns, head->packed, at + sizeof *head};
}

board board_list_at(const board_list *self, size_t place)
{
    return labelled(self->data + place);
}

board board_list_next(const board *previous)
{
    return labelled(previous->cells + board_size(previous));
}

void board_list_release(board_list *self)
{
    free(self->data);
    *self = (board_list){0};
}

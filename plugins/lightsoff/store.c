#include "store.h"

#include <stdlib.h>

typedef struct __attribute__((packed)) {
    uint16_t rows, columns;
    bool packed;
} label;

void store_begin(store *self)
{
    self->size += sizeof(label);
}

uint8_t *store_room(store *self, size_t size)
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

void store_finish(store *self, size_t place, const board *shape)
{
    label *head = (label *)(self->data + place);
    *head = (label){(uint16_t)shape->rows, (uint16_t)shape->columns, shape->packed};
}

uint8_t *store_add(store *self, const board *shape)
{
    size_t place = self->size;
    store_begin(self);
    uint8_t *cells = store_room(self, board_size(shape));
    if (!cells)
        return NULL;
    self->size += board_size(shape);
    store_finish(self, place, shape);
    return cells;
}

static board labelled(const uint8_t *at)
{
    const label *head = (const label *)at;
    return (board){head->rows, head->columns, head->packed, at + sizeof *head};
}

board store_board(const store *self, size_t place)
{
    return labelled(self->data + place);
}

board store_next(const board *previous)
{
    return labelled(previous->cells + board_size(previous));
}

void store_release(store *self)
{
    free(self->data);
    *self = (store){0};
}

#include "archive.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

enum { LEAST_CAPACITY = 256 };

uint8_t *archive_extend(archive *self, size_t size)
{
    if (!self->failed && self->size + size >= self->capacity) {
        const size_t capacity = self->size + size + self->size / 2 + LEAST_CAPACITY;
        uint8_t *data = realloc(self->data, capacity);
        self->failed = !data;
        if (data) {
            self->data = data;
            self->capacity = capacity;
        }
    }
    if (self->failed)
        return NULL;
    self->size += size;
    return self->data + self->size - size;
}

void archive_put_bytes(archive *self, const void *bytes, size_t size)
{
    uint8_t *room = archive_extend(self, size);
    if (room && size)
        memcpy(room, bytes, size);
}

void archive_put(archive *self, uint64_t number)
{
    number = htole64(number);
    archive_put_bytes(self, &number, sizeof number);
}

const uint8_t *archive_get_bytes(archive_reader *self, size_t size)
{
    self->failed |= size > self->left;
    if (self->failed)
        return NULL;
    self->left -= size;
    self->at += size;
    return self->at - size;
}

uint64_t archive_get(archive_reader *self, uint64_t most)
{
    uint64_t number = 0;
    const uint8_t *bytes = archive_get_bytes(self, sizeof number);
    if (bytes)
        memcpy(&number, bytes, sizeof number);
    self->failed |= le64toh(number) > most;
    return self->failed ? 0 : le64toh(number);
}

/* The bytes of a checkpoint: numbers of 64 bits, low byte first, and runs of bytes.
 *
 * Both ends remember a failure and then do nothing, so a caller need look only once, at the end. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All zero is an empty one. Release it with free(data). */
typedef struct archive {
    uint8_t *data;
    size_t size, capacity;
    bool failed; /* memory was short */
} archive;

/* Appends `size` bytes for the caller to fill, or returns NULL. Earlier ones may move. */
uint8_t *archive_extend(archive *self, size_t size);

void archive_put(archive *self, uint64_t number);
void archive_put_bytes(archive *self, const void *bytes, size_t size);

typedef struct archive_reader {
    const uint8_t *at;
    size_t left;
    bool failed; /* something was missing, or out of range */
} archive_reader;

/* Gives 0 and fails unless the next number is at most `most`. */
uint64_t archive_get(archive_reader *self, uint64_t most);

/* Gives NULL and fails unless there are that many. */
const uint8_t *archive_get_bytes(archive_reader *self, size_t size);

/* A buffer that is kept between jobs, because fresh pages cost far more than warm ones. */
#pragma once

#include <stddef.h>

/* All zero is an empty one. */
typedef struct {
    void *data;
    size_t size;
} scratch;

/* Room for `size` bytes with any content, aligned to 64, until the next call. NULL if there is no
 * memory. */
void *scratch_reserve(scratch *self, size_t size);

void scratch_release(scratch *self);

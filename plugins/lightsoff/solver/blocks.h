/* Memory in *blocks* of the widest vector's size, so that kernels need no loops for the rest. */
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_BYTES = 64, BLOCK_WORDS = BLOCK_BYTES / 8 };

static inline size_t whole_blocks(size_t bytes)
{
    return (bytes + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES;
}

/* Zeroed, aligned to a block, and released with free. NULL if memory is short. */
static inline void *blocks_new(size_t size)
{
    void *blocks = aligned_alloc(BLOCK_BYTES, whole_blocks(size ? size : 1));
    return blocks ? memset(blocks, 0, size) : NULL;
}

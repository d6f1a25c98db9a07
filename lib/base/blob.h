/* Bytes that no longer change, and that several holders share. Any thread may hold and let go. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>
#include <stdlib.h>

typedef struct blob {
    _Atomic size_t holders;
    size_t size;
    _Alignas(max_align_t) char bytes[];
} blob;

/* The caller holds it, and fills it. NULL if there is no memory. */
static inline blob *blob_new(size_t size)
{
    blob *self = malloc(sizeof *self + size);
    if (self) {
        atomic_init(&self->holders, 1);
        self->size = size;
    }
    return self;
}

/* Both allow NULL. */
static inline blob *blob_hold(blob *self)
{
    if (self)
        self->holders++;
    return self;
}

static inline void blob_let_go(blob *self)
{
    if (self && --self->holders == 0)
        free(self);
}

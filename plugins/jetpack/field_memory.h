#pragma once

#include "common/scratch.h"

/* The buffers that reading a field keeps between jobs. All zero is a new one. */
typedef struct {
    scratch open, row_values;
} field_memory;

static inline void field_memory_release(field_memory *self)
{
    scratch_release(&self->open);
    scratch_release(&self->row_values);
}

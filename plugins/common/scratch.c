#include "common/scratch.h"

#include <stdlib.h>

enum { ALIGNMENT = 64 };

void *scratch_reserve(scratch *self, size_t size)
{
    if (self->data && size <= self->size)
        return self->data;
    scratch_release(self);
    void *data;
    if (posix_memalign(&data, ALIGNMENT, size ? size : 1) != 0)
        return NULL;
    *self = (scratch){data, size};
    return data;
}

void scratch_release(scratch *self)
{
    free(self->data);
    *self = (scratch){0};
}

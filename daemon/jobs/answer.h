/* An answer that a job has published, as a blob that holds a Result and all that it points to. */
#pragma once

#include "base/blob.h"
#include "jobs/wire.h"

/* Copies a result. NULL if there is no memory. */
blob *answer_new(const wire_result *from);

static inline const wire_result *answer_of(const blob *self)
{
    return (const wire_result *)self->bytes;
}

/* Whether both have an objective, either says which way is better, and `a` is strictly better. */
bool answer_is_better(const wire_result *a, const wire_result *b);

/* Whether its objective is this good, or better. */
bool answer_meets(const wire_result *self, double objective);

/* A version in the making: it has its settings, and gets its copies of the library and the data. */
#pragma once

#include "registry/data_copy.h"

/* It starts as zero. */
typedef struct draft {
    version *version; /* NULL unless it is under way */
    const config *config;
    const char *data_source;
    snapshot library; /* or the adapter, for a program */
    data_copy data;
} draft;

/* Takes over the version. `library` is needed only if the settings leave it to one. `data` must
 * last as long as the draft. Each call does one slice. */
read_outcome draft_begin(draft *self, const config *settings, version *made, const char *library,
                         const char *data, error_text *why);
read_outcome draft_continue(draft *self, error_text *why);

/* After READ_DONE: gives the version back, with all but its identity. */
version *draft_finish(draft *self);
/* Does nothing unless it is under way. */
void draft_abandon(draft *self);

/* The lines of JSON that a resident program reads and writes. docs/programs.md has their fields. */
#pragma once

#include "command.h"

#include <jansson.h>

/* Returns a job's line, with its newline, to free; or NULL if memory runs out. */
char *record_write_job(const command *from, const puzzled_job *job, uint64_t id, size_t *size);

typedef enum {
    RECORD_STRAY,  /* it is no reply to this job */
    RECORD_BROKEN, /* it is meant as one, and `why` says what is wrong */
    RECORD_IN_PROGRESS,
    RECORD_FINAL,
} record_kind;

/* For the last two kinds, `*record` becomes the line's object, to release. */
record_kind record_read(const char *line, size_t size, uint64_t id, json_t **record,
                        error_text *why);

/* Makes such a record the job's output and facts, and returns the outcome that it stands for. With
 * `may_prove` false, it is neither optimal nor unsolvable. */
puzzled_outcome record_apply(json_t *record, const puzzled_job *job, puzzled_sense sense,
                             bool may_prove);

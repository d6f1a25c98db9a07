/* Reads a job's puzzle, in any format. */
#pragma once

#include "common/scratch.h"
#include "jetpack/format.h"

/* The buffers that are kept between jobs. All zero is a new reader. */
typedef struct {
    scratch open, joined_rows;
} field_reader;

/* Gives the field, which has a free start and lives until the next call, and its format. */
puzzled_outcome field_read(field_reader *self, const puzzled_job *job, field *course,
                           format_id *format);

void field_reader_release(field_reader *self);

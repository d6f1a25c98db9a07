/* Reads a job's puzzle, in any format. */
#pragma once

#include "jetpack/field_memory.h"
#include "jetpack/format.h"

/* Gives the field, which has a free start and lives until the next call, and its format. */
puzzled_outcome field_read(field_memory *self, const puzzled_job *job, field *course,
                           format_id *format);

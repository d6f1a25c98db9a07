/* Writes a job's output, in any format. */
#pragma once

#include "jetpack/format.h"

/* Names the output's format, or refuses it if the field is too wide to draw. It comes first, so
 * that no work is done for a picture that cannot be had. */
puzzled_outcome output_begin(const puzzled_job *job, format_id format, size_t columns);

puzzled_outcome output_field(const puzzled_job *job, format_id format, const field *course);

puzzled_outcome output_flight(const puzzled_job *job, format_id format, const field *course,
                              const flight *route);

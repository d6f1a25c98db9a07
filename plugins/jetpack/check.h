#pragma once

#include "jetpack/format.h"
#include "jetpack/pilot.h"

/* Judges the job's answer to a field that was read as `format`. The pilot is asked only about a
 * claim that there is no flight. */
puzzled_outcome check_answer(const puzzled_job *job, const field *course, format_id format,
                             pilot *solver);

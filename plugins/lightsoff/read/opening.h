/* The start of an input that is not typed: its heading, and the format that shows below that. */
#pragma once

#include "common/heading.h"
#include "format.h"
#include "read/notation.h"

/* Opens an input and skips its heading. *shown is pbm, flip or json, or else FORMAT_NONE. */
puzzled_outcome opening_read(text *source, const puzzled_job *job, puzzled_input input,
                             const notation *style, uint8_t states, heading *skipped,
                             format *shown);

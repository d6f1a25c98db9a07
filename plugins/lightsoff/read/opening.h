/* The start of an input that is not typed: its titles, and the format that shows below them. */
#pragma once

#include "common/title.h"
#include "format.h"
#include "read/notation.h"

/* Opens an input and skips its titles. *shown is pbm, flip or json, or else FORMAT_NONE. */
puzzled_outcome opening_read(text *source, const puzzled_job *job, puzzled_input input,
                             const notation *style, uint8_t states, titles *skipped, format *shown);

/* The start of an input that is not typed: its encoding, its titles, and what its first line
 * says about its format. */
#pragma once

#include "common/text.h"
#include "format.h"

/* Opens an input and, if `titles`, skips those. *shown is pbm, flip, or else FORMAT_NONE. */
puzzled_outcome opening_read(text *source, const puzzled_job *job, puzzled_input input, bool titles,
                             format *shown);

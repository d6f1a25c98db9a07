#pragma once

#include "common/scratch.h"
#include "common/text.h"
#include "store.h"

/* Reads the rest of a text as one netpbm bitmap. A P4's cells stay where they are, in the job's
 * input, and a P1's go to `boards`. */
puzzled_outcome pbm_read(text *source, bool variant, store *boards, scratch *row, board *found);

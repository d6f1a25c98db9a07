#pragma once

#include "board_list.h"
#include "common/scratch.h"
#include "common/text.h"

/* Whether a netpbm file of any kind starts at a place. */
static inline bool pbm_starts(const char *at)
{
    return at[0] == 'P' && text_is_digit(at[1]) && strchr(" \t\r\n#", at[2]);
}

/* Reads the rest of a text as one netpbm bitmap. A P4's cells stay where they are, in the job's
 * input, and a P1's go to `boards`. */
puzzled_outcome pbm_read(text *source, bool variant, board_list *boards, scratch *row,
                         board *found);

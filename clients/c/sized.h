/* Structs that callers hand in, which may come from an older or a newer client.h. */
#pragma once

#include "failure.h"

#include <string.h>

/* Copies a struct that starts with its struct_size, and reads missing fields as zero. It refuses
 * one that sets a field which this version would have to ignore. */
static inline bool sized_copy(void *ours, size_t our_size, const void *theirs, failure *why)
{
    size_t their_size = *(const size_t *)theirs;
    memset(ours, 0, our_size);
    if (their_size == 0)
        return fail(why, PUZZLED_STATUS_BAD_REQUEST, "struct_size is 0: set it with sizeof");
    for (size_t at = our_size; at < their_size; at++)
        if (((const char *)theirs)[at] != 0)
            return fail(why, PUZZLED_STATUS_BAD_REQUEST,
                        "a field is set that libpuzzled-client " PUZZLED_VERSION " does not know");
    memcpy(ours, theirs, their_size < our_size ? their_size : our_size);
    return true;
}

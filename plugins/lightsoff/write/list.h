#pragma once

#include "board.h"
#include "common/writer.h"

/* Writes `row column` for each press, below their number if `has_count`. Returns the size of that.
 * If it is more than `room`, nothing is written, and the true size may be larger still. */
size_t list_write(writer *out, const board *presses, uint64_t steps, bool has_count, size_t room);

#pragma once

#include "board.h"
#include "common/writer.h"

/* Writes the number of presses, and then `row column` for each. Returns the size of that. If it
 * is more than `room`, nothing is written, and the true size may be larger still. */
size_t list_write(writer *out, const board *presses, uint64_t steps, size_t room);

/* The same boards as in load.h, in bulk. Each function starts a daemon, checks every answer after
 * the clock has stopped, and returns the boards a second. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A DEALER that keeps `window` batches of `size` boards in flight. */
double measure_batches(size_t count, size_t size, size_t window, bool is_echo);

/* The C library's submit and receive, which batches by itself. */
double measure_library(size_t count, size_t window);

/* `puzzlectl batch`, from a file to a file, with its start. */
double measure_puzzlectl_batch(size_t count);

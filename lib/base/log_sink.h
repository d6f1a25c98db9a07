/* Carries the log's lines to standard error without making anyone wait for its reader.
 *
 * A pipe, a socket or a terminal takes no more once its reader stops. O_NONBLOCK is no way out,
 * since the flag is shared with every process that has the same standard error. So lines go into a
 * buffer of 1 MiB, which a thread writes out. When that is full, they are dropped and counted.
 *
 * A regular file has no reader to wait for, and gets each line at once. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The thread calls `report_gap` when the reader is back, with the count of lines that it missed. */
void log_sink_start(void (*report_gap)(uint64_t lines));

/* Takes one whole line, with its newline. */
void log_sink_put(const char *line, size_t size);

/* Waits until the buffer is written out, for a second at most. */
void log_sink_drain(void);

uint64_t log_sink_dropped(void);

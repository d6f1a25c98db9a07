/* Bounds the memory of a message that has not ended, by standing in for libzmq's recv.
 *
 * libzmq bounds a frame, but keeps any number of them until the last one comes. So each read is
 * charged to its connection, and each message that the daemon takes clears the charge. When a
 * connection is past the bound, libzmq's I/O thread waits until the daemon has taken all the whole
 * messages that there are. If none was that connection's, it is cut off. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Returns a descriptor that the loop must wake for, or -1. Close it once the I/O thread has ended.
 */
int intake_open(size_t bound);
/* From here on the I/O thread waits for nothing. */
void intake_stop(void);

/* The calling thread is libzmq's, and has accepted this connection. */
void intake_accepted(int fd);

/* The daemon has taken a message of this connection, or has found that none of any is left. */
void intake_taken(int fd);
void intake_drained(void);

/* Call it when the descriptor is ready. Returns how many were cut off since the last call. */
uint64_t intake_take_cuts(void);

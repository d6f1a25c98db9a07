/* Chooses the descriptor numbers of the connections that libzmq accepts, by standing in for its
 * accept4. That does three things.
 *
 * Connections never get the lowest quarter of the numbers, so however many peers connect, the
 * daemon can still read folders and start workers. A connection for which no number is left is
 * closed at once. libzmq itself would spin on a tcp listener, and abort on an ipc listener.
 *
 * The numbers go in rotation, like process ids. A message says only which descriptor it came
 * from, so with the kernel's choice, the lowest free one, the last request of a peer that has left
 * would often seem to be from the next peer.
 *
 * And a peer's Unix user is looked up while the peer still waits for the handshake. By the time of
 * its first request it may have left. */
#pragma once

#include "base/clock.h"

#include <stdbool.h>
#include <sys/types.h>

/* Call it before any thread is started. */
void descriptors_prepare(void);

/* The user of this machine whose connection was last accepted as `fd`, if it was one's. */
bool descriptors_user(int fd, uid_t *user);
/* The daemon has dialled out on this descriptor, so what was known of it no longer holds. */
void descriptors_forget(int fd);

/* How many connections have been closed for lack of a number, and whether one was just now. */
uint64_t descriptors_refusals(void);
bool descriptors_are_short(nanos now);

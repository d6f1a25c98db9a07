/* Chooses the descriptor numbers of the connections that libzmq accepts, by standing in for its
 * accept4. That does two things.
 *
 * Connections never get the lowest quarter of the numbers, so however many peers connect, the
 * daemon can still read folders and start workers. A connection for which no number is left is
 * closed at once. libzmq itself would spin on a tcp listener, and abort on an ipc listener.
 *
 * And the numbers go in rotation, like process ids. A message says only which descriptor it came
 * from, so with the kernel's choice, the lowest free one, the last request of a peer that has left
 * would often seem to be from the next peer. */
#pragma once

#include "base/clock.h"

#include <stdbool.h>

/* Call it before any thread is started. */
void descriptors_prepare(void);

/* How many connections have been closed for lack of a number, and whether one was just now. */
uint64_t descriptors_refusals(void);
bool descriptors_are_short(nanos now);

/* Who is at the other end of a connection that has no key. */
#pragma once

#include "connections/connection.h"

/* Fills in the name and the identity of a peer whose `fd` is set. `address` is what libzmq says of
 * it, or NULL, and serves once the connection has closed.
 *
 * The name is HOST:PORT, or pid:PID over ipc. The identity is uid:UID for a user of this machine,
 * and the HOST of another machine. Any other peer, such as a broker, is known by its name alone. */
void identify(peer *who, const char *address);

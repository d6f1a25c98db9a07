#pragma once

#include <stddef.h>

/* Names the other end of a connection: HOST:PORT, or pid:PID over ipc. If the connection has closed
 * already, the name is `address`, libzmq's own word for it, which may be NULL. */
void peer_name(int fd, const char *address, char *name, size_t size);

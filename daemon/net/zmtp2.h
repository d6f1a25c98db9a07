/* Debian's JeroMQ speaks ZMTP 2. Of such a peer's messages, libzmq does not say which connection
 * they are from, and so not whose they are. So its routing id is replaced, as it is read, by one
 * that does. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

/* libzmq's I/O thread calls these two: for each new connection, and in place of recv. */
void zmtp2_accepted(int fd);
ssize_t zmtp2_receive(int fd, void *buffer, size_t size, int flags);

/* The connection that was given this routing id, or -1. */
int zmtp2_descriptor(const void *routing_id, size_t size);

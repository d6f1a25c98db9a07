#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Finds the Unix user who has the other end of a connected socket, over ipc or TCP. Returns false
 * if that end is on another machine, or has been closed. */
bool socket_user(int fd, uid_t *user);

/* The rules for ZeroMQ endpoints: which are safe without keys, and how to take an ipc path. */
#pragma once

#include "base/error_text.h"

#include <sys/types.h>

/* Refuses what is not tcp or ipc and, unless `may_be_open`, what strangers could reach. */
bool endpoint_check(const char *endpoint, bool may_be_open, error_text *why);

/* The socket file's path, or NULL if the endpoint has no file. */
const char *endpoint_file(const char *endpoint);

/* The inode at the socket file's path, or 0 if there is none. */
ino_t endpoint_inode(const char *endpoint);

/* An ipc file is made with `ipc_mode`, and replaces only a socket that nobody listens on. */
bool endpoint_bind(void *socket, const char *endpoint, mode_t ipc_mode, error_text *why);
bool endpoint_connect(void *socket, const char *endpoint, error_text *why);

bool endpoint_is_loopback(const char *host_and_port);

/* Follows the connections of a socket: which are open, and whether each broker is still there. */
#pragma once

#include "base/config.h"
#include "base/loop.h"

typedef struct monitor monitor;

/* Told the descriptor of each connection that closes. */
typedef struct close_listener {
    void (*on_close)(void *context, int fd);
    void *context;
} close_listener;

/* Make it before the socket is bound. It connects to the brokers itself. NULL on failure. */
monitor *monitor_new(void *socket, const string_list *brokers, loop *events,
                     close_listener listener, error_text *why);
/* Before the socket is closed. NULL is allowed. */
void monitor_destroy(monitor *self);

/* Catches up with what has happened, which may call the listener, and then answers. */
bool monitor_is_open(monitor *self, int fd);

/* Follows the connections of a socket: which are open, and whether each broker is still there. */
#pragma once

#include "base/config.h"
#include "base/loop.h"

typedef struct links links;

/* Told the descriptor of each connection that closes. */
typedef struct close_listener {
    void (*on_close)(void *context, int fd);
    void *context;
} close_listener;

/* Make it before the socket is bound. It connects to the brokers itself. NULL on failure. */
links *links_new(void *socket, const string_list *brokers, loop *events, close_listener listener,
                 error_text *why);
/* Before the socket is closed. NULL is allowed. */
void links_destroy(links *self);

/* Catches up with what has happened, which may call the listener, and then answers. */
bool links_is_open(links *self, int fd);

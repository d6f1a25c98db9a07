/* CURVE: the daemon's own key, and the folder of its clients' public keys. */
#pragma once

#include "base/error_text.h"
#include "base/loop.h"

typedef struct keys keys;

/* Makes the socket, which must not be bound yet, admit only the keys in `folder`. That is an
 * absolute path, and is followed as it changes. Returns NULL on failure. */
keys *keys_new(void *socket, const char *key_file, const char *folder, loop *events,
               error_text *why);
void keys_destroy(keys *self);

/* Reads the folder again now. */
void keys_reload(keys *self);

/* The name of a connection's key, or NULL if that is no longer in the folder: libzmq asks only when
 * a client connects. The name lives until the folder is read again. */
const char *keys_name(const keys *self, const char *public_key);

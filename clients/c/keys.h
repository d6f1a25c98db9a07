/* CURVE keys, from czmq's certificate files. */
#pragma once

#include "failure.h"
#include "keys/key_file.h"

/* All empty for a client without keys. */
typedef struct keys {
    char public[KEY_LENGTH + 1];
    char secret[KEY_LENGTH + 1];
    char server[KEY_LENGTH + 1];
} keys;

/* Takes both files, or NULL for both. */
bool keys_load(keys *self, const char *key_file, const char *server_key_file, failure *why);

static inline bool keys_present(const keys *self)
{
    return self->secret[0] != '\0';
}

/* The folder of the clients' public keys, followed as it changes. A key stays while its file cannot
 * be read for a reason that may pass, and goes as soon as its file does. */
#pragma once

#include "base/error_text.h"
#include "base/loop.h"

typedef struct key_folder key_folder;

/* `path` is absolute. Returns NULL if the folder cannot be read. */
key_folder *key_folder_new(const char *path, loop *events, error_text *why);
void key_folder_destroy(key_folder *self);

/* Reads the folder again now, and logs what it found even if that is not new. */
void key_folder_reload(key_folder *self);

/* The name of a key that is given as text, or NULL. It lives until the folder is read again. */
const char *key_folder_find(const key_folder *self, const char *key);

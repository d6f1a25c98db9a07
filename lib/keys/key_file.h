/* CURVE keys in czmq's certificate files. czmq's own reader takes a malformed key for one of zeros
 * or aborts on it, stumbles over a byte order mark, and prints to the standard output. */
#pragma once

#include <limits.h>
#include <stdbool.h>

enum { KEY_LENGTH = 40 }; /* in Z85 */

/* Reads the field "public-key" or "secret-key". If it returns false, errno says why the file could
 * not be read, or is 0 if it holds no such valid key. */
bool key_file_read(const char *path, const char *field, char key[KEY_LENGTH + 1]);

/* Where the secret of a key file is: in PATH_secret if that exists, and otherwise in PATH. */
const char *key_file_secret_path(const char *path, char storage[PATH_MAX]);

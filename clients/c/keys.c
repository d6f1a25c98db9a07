#include "keys.h"

#include <errno.h>
#include <string.h>

static bool read_key(const char *path, const char *field, char *key, failure *why)
{
    if (key_file_read(path, field, key))
        return true;
    if (errno)
        return fail(why, PUZZLED_STATUS_UNAUTHORIZED, "cannot read the key file %s: %s", path,
                    strerror(errno));
    return fail(why, PUZZLED_STATUS_UNAUTHORIZED,
                "%s holds no valid %s; `puzzlectl keygen NAME` writes a public key to NAME.key and "
                "its secret to NAME.key_secret",
                path, field);
}

bool keys_load(keys *self, const char *key_file, const char *server_key_file, failure *why)
{
    *self = (keys){0};
    if (!key_file && !server_key_file)
        return true;
    if (!key_file || !server_key_file)
        return fail(why, PUZZLED_STATUS_UNAUTHORIZED,
                    "authentication needs both the client's key and the server's public key");

    char secret_file[PATH_MAX];
    key_file = key_file_secret_path(key_file, secret_file);
    return read_key(key_file, "secret-key", self->secret, why) &&
           read_key(key_file, "public-key", self->public, why) &&
           read_key(server_key_file, "public-key", self->server, why);
}

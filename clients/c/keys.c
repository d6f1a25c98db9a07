#include "keys.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>
#include <zmq.h>

enum { CERTIFICATE_SIZE = 16 * 1024 };

static bool find_key(char *certificate, const char *field, char *key)
{
    char *rest = NULL;
    for (char *line = strtok_r(certificate, "\r\n", &rest); line;
         line = strtok_r(NULL, "\r\n", &rest)) {
        char name[16];
        char value[KEY_LENGTH + 2];
        uint8_t decoded[32];
        if (sscanf(line, " %15[a-z-] = %*[\"']%41[^\"']", name, value) != 2 ||
            strcmp(name, field) != 0)
            continue;
        if (strlen(value) != KEY_LENGTH || !zmq_z85_decode(decoded, value))
            return false;
        memcpy(key, value, KEY_LENGTH + 1);
        return true;
    }
    return false;
}

/* Not zcert_load: for a malformed file, czmq prints to the standard output and takes over the
 * program's SIGINT and SIGTERM. */
static bool read_key(const char *path, const char *field, char *key, failure *why)
{
    char certificate[CERTIFICATE_SIZE] = "";
    FILE *file = fopen(path, "re");
    if (!file)
        return fail(why, PUZZLED_STATUS_UNAUTHORIZED, "cannot read the key file %s: %s", path,
                    strerror(errno));
    bool found = fread(certificate, 1, sizeof certificate - 1, file) > 0 &&
                 find_key(certificate, field, key);
    fclose(file);
    explicit_bzero(certificate, sizeof certificate);
    return found || fail(why, PUZZLED_STATUS_UNAUTHORIZED,
                         "%s holds no valid %s; `puzzlectl keygen NAME` writes a public key to "
                         "NAME.key and its secret to NAME.key_secret",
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
    snprintf(secret_file, sizeof secret_file, "%s_secret", key_file);
    if (access(secret_file, F_OK) == 0)
        key_file = secret_file;
    return read_key(key_file, "secret-key", self->secret, why) &&
           read_key(key_file, "public-key", self->public, why) &&
           read_key(server_key_file, "public-key", self->server, why);
}

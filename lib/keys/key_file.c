#include "keys/key_file.h"

#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <zmq.h>

enum { MAX_CERTIFICATE_BYTES = 64 * 1024 };

/* A value stands in double or single quotes, or bare. Z85 has neither quotes nor spaces. */
static bool take_key(const char *value, char key[KEY_LENGTH + 1])
{
    uint8_t decoded[32];
    value += *value == '"' || *value == '\'';
    if (strcspn(value, "\"' \t") != KEY_LENGTH)
        return false;
    *(char *)mempcpy(key, value, KEY_LENGTH) = '\0';
    bool valid = zmq_z85_decode(decoded, key) != NULL;
    explicit_bzero(decoded, sizeof decoded);
    return valid;
}

/* The keys are in the last section, so of two lines with one name the earlier one is metadata. */
static bool find_key(char *certificate, const char *field, char key[KEY_LENGTH + 1])
{
    bool found = false;
    char *rest = NULL;
    for (char *line = strtok_r(certificate, "\r\n", &rest); line;
         line = strtok_r(NULL, "\r\n", &rest)) {
        char name[16];
        int value_at = 0;
        if (sscanf(line, " %15[a-z-] = %n", name, &value_at) == 1 && value_at > 0 &&
            strcmp(name, field) == 0)
            found = take_key(line + value_at, key);
    }
    return found;
}

bool key_file_read(const char *path, const char *field, char key[KEY_LENGTH + 1])
{
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    char certificate[MAX_CERTIFICATE_BYTES + 1];
    size_t size = fread(certificate, 1, sizeof certificate - 1, file);
    int error = ferror(file) ? errno : 0;
    fclose(file);

    certificate[size] = '\0';
    bool found = !error && size < MAX_CERTIFICATE_BYTES && find_key(certificate, field, key);
    explicit_bzero(certificate, size);
    errno = error;
    return found;
}

const char *key_file_secret_path(const char *path, char storage[PATH_MAX])
{
    snprintf(storage, PATH_MAX, "%s_secret", path);
    return access(storage, F_OK) == 0 ? storage : path;
}

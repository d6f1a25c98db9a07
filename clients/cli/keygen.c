/* keygen: a CURVE key pair, as czmq certificates. */
#include "commands.h"
#include "json.h"

#include <czmq.h>

/* czmq would overwrite a file, and leave its mode as it was. */
static exit_status claim(const char *path, mode_t mode)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd < 0 && errno == EEXIST)
        return complain(EXIT_USAGE, "%s already exists; remove it, or choose another name", path);
    if (fd < 0)
        return complain(EXIT_USAGE, "cannot create %s: %s", path, strerror(errno));
    close(fd);
    return EXIT_OK;
}

/* czmq does not notice a failed write, so what counts is what reads back. */
static bool is_saved(zcert_t *pair, const char *path, const char *field)
{
    zconfig_t *saved = zconfig_load(path);
    bool whole = saved && strlen(zconfig_get(saved, field, "")) == strlen(zcert_public_txt(pair));
    zconfig_destroy(&saved);
    return whole;
}

static void announce(zcert_t *pair, const char *public_file, const char *secret_file, bool json)
{
    if (!json) {
        console_line(stderr, "wrote %s, to hand out, and %s, to keep private", public_file,
                     secret_file);
        return;
    }
    json_t *line = json_outcome(PUZZLED_STATUS_OK, "");
    json_object_set_new(line, "public_file", json_text(public_file));
    json_object_set_new(line, "secret_file", json_text(secret_file));
    json_object_set_new(line, "public_key", json_text(zcert_public_txt(pair)));
    json_print(line);
}

static exit_status write_pair(const char *public_file, const char *secret_file, bool json)
{
    exit_status status = claim(secret_file, 0600);
    if (status != EXIT_OK)
        return status;
    zsys_handler_set(NULL);
    zcert_t *pair = allocated(zcert_new());
    if (zcert_save_public(pair, public_file) == 0 && zcert_save_secret(pair, secret_file) == 0 &&
        is_saved(pair, public_file, "/curve/public-key") &&
        is_saved(pair, secret_file, "/curve/secret-key")) {
        announce(pair, public_file, secret_file, json);
    } else {
        status = complain(EXIT_TROUBLE, "cannot write %s and %s", public_file, secret_file);
        unlink(secret_file);
    }
    zcert_destroy(&pair);
    return status;
}

exit_status command_keygen(const arguments *args)
{
    const char *name = args->operands.items[0];
    const char *last_dot = strrchr(name, '.');
    if (!*name || name[strlen(name) - 1] == '/')
        return complain(EXIT_USAGE, "keygen needs a name for the files, such as keys/alice");
    const char *extension = last_dot && strcmp(last_dot, ".key") == 0 ? "" : ".key";
    char *public_file = allocated(zsys_sprintf("%s%s", name, extension));
    char *secret_file = allocated(zsys_sprintf("%s_secret", public_file));

    exit_status status = claim(public_file, 0644);
    if (status == EXIT_OK) {
        status = write_pair(public_file, secret_file, args->given & FLAG_JSON);
        if (status != EXIT_OK)
            unlink(public_file);
    }
    free(public_file);
    free(secret_file);
    return status;
}

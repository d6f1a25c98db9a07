#include "net/keys.h"

#include "base/alloc.h"
#include "base/log.h"
#include "base/watch.h"
#include "common/key_file.h"

#include <czmq.h>
#include <fnmatch.h>
#include <sys/prctl.h>

enum { KEY_BYTES = 32 };

struct keys {
    const char *folder;
    watch *changes;
    loop *loop;
    zsock_t *gate; /* where libzmq asks whether to let a connection in */
    source gate_source;
    log_throttle denials;
    zhash_t *admitted; /* from public keys, as text, to their names */
};

/* Opening a FIFO would block the daemon. */
static bool read_key(const char *path, const char *field, char key[KEY_LENGTH + 1])
{
    struct stat status;
    errno = 0;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && key_file_read(path, field, key);
}

static bool apply_own_key(void *socket, const char *key_file, error_text *why)
{
    char storage[PATH_MAX], secret[KEY_LENGTH + 1];
    const char *path = key_file_secret_path(key_file, storage);
    if (!read_key(path, "secret-key", secret))
        return errno ? refuse(why, "cannot read the key %s: %s", path, strerror(errno))
                     : refuse(why, "%s holds no secret key; make one with puzzlectl keygen", path);
    zmq_setsockopt(socket, ZMQ_CURVE_SECRETKEY, secret, sizeof secret);
    zsock_set_curve_server(socket, 1);
    zsock_set_zap_domain(socket, "puzzled");
    explicit_bzero(secret, sizeof secret);
    return true;
}

static int is_public_file(const struct dirent *entry)
{
    const char *name = entry->d_name;
    return *name != '.' && fnmatch("*_secret", name, 0) != 0 && fnmatch("*~", name, 0) != 0;
}

/* A key is named for its file, without ".key". Of two files with one key, the first counts. */
static void admit_key(keys *self, const char *key, const char *file_name)
{
    char name[NAME_MAX + 1];
    size_t suffix = fnmatch("*.key", file_name, 0) == 0 ? strlen(".key") : 0;
    snprintf(name, sizeof name, "%.*s", (int)(strlen(file_name) - suffix), file_name);
    utf8_mend(name, strlen(name));
    zhash_insert(self->admitted, key, name);
}

static void read_public_file(keys *self, const char *name)
{
    char *path = join_path(self->folder, name), key[KEY_LENGTH + 1];
    watch_path(self->changes, path);
    if (read_key(path, "public-key", key))
        admit_key(self, key, name);
    else if (errno)
        log_warning("cannot read %s, so it lets nobody in: %s", path, strerror(errno));
    else
        log_warning("%s is not a public key, and lets nobody in", path);
    free(path);
}

void keys_reload(keys *self)
{
    zhash_destroy(&self->admitted);
    self->admitted = must(zhash_new());
    zhash_autofree(self->admitted);
    watch_begin(self->changes);
    watch_path(self->changes, self->folder);
    struct dirent **entries = NULL;
    int count = scandir(self->folder, &entries, is_public_file, alphasort);
    if (count < 0)
        log_warning("cannot read %s: %s", self->folder, strerror(errno));
    for (int i = 0; i < count; i++) {
        read_public_file(self, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    watch_end(self->changes);
    log_info("authorized keys: %zu, from %s", zhash_size(self->admitted), self->folder);
}

const char *keys_name(const keys *self, const char *public_key)
{
    return public_key ? zhash_lookup(self->admitted, public_key) : NULL;
}

/* Answers one request of ZAP, ZeroMQ's RFC 27. czmq's zauth would do this, but it aborts when two
 * files hold the same key, and it has a list of its own that could disagree with ours. */
static void answer_at_gate(keys *self)
{
    char *sequence, *address, text[KEY_LENGTH + 1] = "";
    zframe_t *key;
    if (zsock_recv(self->gate, "sssssff", NULL, &sequence, NULL, &address, NULL, NULL, &key) != 0)
        return;
    if (key && zframe_size(key) == KEY_BYTES)
        zmq_z85_encode(text, zframe_data(key), KEY_BYTES);

    bool admitted = keys_name(self, text) != NULL;
    if (!admitted && log_throttle_allows(&self->denials, self->loop->timers.now, "unknown keys"))
        log_warning("denied a connection from %s: its key %s is not in %s", address, text,
                    self->folder);
    /* The fifth frame becomes the User-Id of every message on the connection. */
    zstr_sendx(self->gate, "1.0", sequence, admitted ? "200" : "400", "", text, "", NULL);
    zstr_free(&sequence);
    zstr_free(&address);
    zframe_destroy(&key);
}

static void on_gate(source *ready)
{
    keys *self = OWNER(ready, keys, gate_source);
    while (zsock_events(self->gate) & ZMQ_POLLIN)
        answer_at_gate(self);
}

static void on_change(void *context)
{
    keys_reload(context);
}

keys *keys_new(void *socket, const char *key_file, const char *folder, loop *events,
               error_text *why)
{
    DIR *readable = opendir(folder);
    if (!readable) {
        error_text_set(why, "cannot read the folder %s: %s", folder, strerror(errno));
        return NULL;
    }
    closedir(readable);
    if (!apply_own_key(socket, key_file, why))
        return NULL;
    /* Keeps the key out of core dumps, and /proc/PID/mem from the workers. */
    prctl(PR_SET_DUMPABLE, 0);

    keys *self = NEW(keys, .folder = folder, .loop = events,
                     .gate = must(zsock_new_rep("@inproc://zeromq.zap.01")));
    self->changes = watch_new(events, on_change, self);
    if (!loop_watch(events, &self->gate_source, zsock_fd(self->gate), on_gate)) {
        error_text_set(why, "cannot watch for new connections: %s", strerror(errno));
        keys_destroy(self);
        return NULL;
    }
    keys_reload(self);
    on_gate(&self->gate_source);
    return self;
}

void keys_destroy(keys *self)
{
    if (!self)
        return;
    loop_forget(self->loop, &self->gate_source);
    zsock_destroy(&self->gate);
    watch_destroy(self->changes);
    zhash_destroy(&self->admitted);
    free(self);
}

#include "net/keys.h"

#include "base/alloc.h"
#include "base/log.h"
#include "keys/key_file.h"
#include "net/key_folder.h"

#include <czmq.h>
#include <sys/prctl.h>

enum { KEY_BYTES = 32 };

struct keys {
    const char *folder;
    key_folder *admitted;
    loop *loop;
    zsock_t *gate; /* where libzmq asks whether to let a connection in */
    source gate_source;
    log_throttle denials;
};

static bool apply_own_key(void *socket, const char *key_file, error_text *why)
{
    char storage[PATH_MAX], secret[KEY_LENGTH + 1];
    const char *path = key_file_secret_path(key_file, storage);
    if (!key_file_read(path, "secret-key", secret))
        return errno ? refuse(why, "cannot read the key %s: %s", path, strerror(errno))
                     : refuse(why, "%s holds no secret key; make one with puzzlectl keygen", path);
    zmq_setsockopt(socket, ZMQ_CURVE_SECRETKEY, secret, sizeof secret);
    zsock_set_curve_server(socket, 1);
    zsock_set_zap_domain(socket, "puzzled");
    explicit_bzero(secret, sizeof secret);
    return true;
}

void keys_reload(keys *self)
{
    key_folder_reload(self->admitted);
}

const char *keys_name(const keys *self, const char *public_key)
{
    return public_key ? key_folder_find(self->admitted, public_key) : NULL;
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

static bool open_gate(keys *self, error_text *why)
{
    self->gate = zsock_new_rep("@inproc://zeromq.zap.01");
    if (!self->gate || !loop_watch(self->loop, &self->gate_source, zsock_fd(self->gate), on_gate))
        return refuse(why, "cannot watch for new connections: %s", strerror(errno));
    on_gate(&self->gate_source);
    return true;
}

keys *keys_new(void *socket, const char *key_file, const char *folder, loop *events,
               error_text *why)
{
    /* Keeps the key out of core dumps, and /proc/PID/mem from the workers. */
    prctl(PR_SET_DUMPABLE, 0);

    keys *self = NEW(keys, .folder = folder, .loop = events,
                     .admitted = key_folder_new(folder, events, why));
    if (self->admitted && apply_own_key(socket, key_file, why) && open_gate(self, why))
        return self;
    keys_destroy(self);
    return NULL;
}

void keys_destroy(keys *self)
{
    if (!self)
        return;
    loop_forget(self->loop, &self->gate_source);
    zsock_destroy(&self->gate);
    key_folder_destroy(self->admitted);
    free(self);
}

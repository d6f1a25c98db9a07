#include "net/keys.h"

#include "base/alloc.h"
#include "base/log.h"
#include "base/watch.h"

#include <czmq.h>
#include <fnmatch.h>
#include <sys/prctl.h>

enum { KEY_BYTES = 32, KEY_TEXT_LENGTH = 40, MAX_CERTIFICATE_BYTES = 64 * 1024 };

struct keys {
    const char *folder;
    watch *changes;
    loop *loop;
    zsock_t *gate; /* where libzmq asks whether to let a connection in */
    source gate_source;
    log_throttle denials;
    zhashx_t *admitted; /* public keys as text */
};

/* Not zcert_load, which takes a malformed key for one of zeros or aborts on it. */
static bool read_key(zconfig_t *certificate, const char *which, uint8_t key[KEY_BYTES])
{
    const char *text = certificate ? zconfig_get(certificate, which, "") : "";
    return strlen(text) == KEY_TEXT_LENGTH && zmq_z85_decode(key, text);
}

/* Not zconfig_load, for which a byte job_record mark is a syntax error. */
static zconfig_t *load_certificate(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        status.st_size > MAX_CERTIFICATE_BYTES)
        return NULL;
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    char text[MAX_CERTIFICATE_BYTES + 1];
    text[fread(text, 1, MAX_CERTIFICATE_BYTES, file)] = '\0';
    fclose(file);
    zconfig_t *certificate = zconfig_str_load(text + (strncmp(text, "\xef\xbb\xbf", 3) ? 0 : 3));
    explicit_bzero(text, sizeof text);
    return certificate;
}

/* Like czmq, it takes NAME for NAME_secret if that exists. */
static bool apply_own_key(void *socket, const char *key_file, error_text *why)
{
    char *secret_file = must(zsys_sprintf("%s_secret", key_file));
    const char *path = zsys_file_exists(secret_file) ? secret_file : key_file;
    zconfig_t *certificate = load_certificate(path);
    uint8_t secret[KEY_BYTES];
    bool found = read_key(certificate, "/curve/secret-key", secret);
    if (found) {
        zmq_setsockopt(socket, ZMQ_CURVE_SECRETKEY, secret, sizeof secret);
        zsock_set_curve_server(socket, 1);
        zsock_set_zap_domain(socket, "puzzled");
    } else if (access(path, R_OK) != 0) {
        error_text_set(why, "cannot read the key %s: %s", path, strerror(errno));
    } else {
        error_text_set(why, "%s holds no secret key; make one with puzzlectl keygen", path);
    }
    explicit_bzero(secret, sizeof secret);
    zconfig_destroy(&certificate);
    zstr_free(&secret_file);
    return found;
}

static int is_public_file(const struct dirent *entry)
{
    const char *name = entry->d_name;
    return *name != '.' && fnmatch("*_secret", name, 0) != 0 && fnmatch("*~", name, 0) != 0;
}

static void read_public_file(keys *self, const char *name)
{
    char *path = join_path(self->folder, name);
    watch_path(self->changes, path);
    zconfig_t *certificate = load_certificate(path);
    uint8_t key[KEY_BYTES];
    char text[KEY_TEXT_LENGTH + 1];
    if (read_key(certificate, "/curve/public-key", key))
        zhashx_update(self->admitted, zmq_z85_encode(text, key, sizeof key), self);
    else if (access(path, R_OK) != 0)
        log_warning("cannot read %s, so it lets nobody in: %s", path, strerror(errno));
    else
        log_warning("%s is not a public key, and lets nobody in", path);
    zconfig_destroy(&certificate);
    free(path);
}

void keys_reload(keys *self)
{
    zhashx_purge(self->admitted);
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
    log_info("authorized keys: %zu, from %s", zhashx_size(self->admitted), self->folder);
}

bool keys_admit(const keys *self, const char *public_key)
{
    return public_key && zhashx_lookup(self->admitted, public_key);
}

/* Answers one request of ZAP, ZeroMQ's RFC 27. czmq's zauth would do this, but it aborts when two
 * files hold the same key, and it has a list of its own that could disagree with ours. */
static void answer_at_gate(keys *self)
{
    char *sequence, *address, text[KEY_TEXT_LENGTH + 1] = "";
    zframe_t *key;
    if (zsock_recv(self->gate, "sssssff", NULL, &sequence, NULL, &address, NULL, NULL, &key) != 0)
        return;
    if (key && zframe_size(key) == KEY_BYTES)
        zmq_z85_encode(text, zframe_data(key), KEY_BYTES);

    bool admitted = keys_admit(self, text);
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
    /* zconfig prints a malformed file's bytes there, raw. The daemon has no other use for it. */
    if (!freopen("/dev/null", "w", stdout))
        log_warning("cannot open /dev/null: %s", strerror(errno));
    if (!apply_own_key(socket, key_file, why))
        return NULL;
    /* Keeps the key out of core dumps, and /proc/PID/mem from the workers. */
    prctl(PR_SET_DUMPABLE, 0);

    keys *self = NEW(keys, .folder = folder, .loop = events, .admitted = must(zhashx_new()),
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
    zhashx_destroy(&self->admitted);
    free(self);
}

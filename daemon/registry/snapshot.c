#include "registry/snapshot.h"

#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SLICE_BYTES = 512 << 10, WRITER_PATIENCE_S = 3 };

typedef struct file_rules {
    const char *noun;
    off_t max_size;
    const char *if_larger;
} file_rules;

static const file_rules for_library = {
    "library", 256 << 20, "it is larger than 256 MiB; strip it, or move its data to NAME.d"};
static const file_rules for_settings = {"settings file", SETTINGS_MAX_SIZE,
                                        "it is larger than 64 KiB; move its data to NAME.d"};

static read_outcome too_early(error_text *why)
{
    error_text_set(why, "it is still being written");
    return READ_TOO_EARLY;
}

static read_outcome explain_errno(const char *verb, error_text *why)
{
    bool may_pass = file_error_may_pass(errno) && errno != EFBIG;
    error_text_set(why, "cannot %s it: %s%s", verb, strerror(errno),
                   may_pass ? "" : "; mend that, and send SIGHUP");
    return may_pass ? READ_DELAYED : READ_REFUSED;
}

static read_outcome explain_open(const char *path, const file_rules *rules, error_text *why)
{
    int error = errno;
    /* It has gone since the folder was listed, most likely to make room for the next. */
    struct stat link;
    if (error == ENOENT && lstat(path, &link) != 0)
        return too_early(why);
    if (error == ENOENT || error == ELOOP)
        error_text_set(why, "cannot open it: %s; point the link at the %s", strerror(error),
                       rules->noun);
    else if (error == EACCES)
        error_text_set(why, "cannot open it: %s; let the daemon's user read it", strerror(error));
    else
        return explain_errno("open", why);
    return READ_REFUSED;
}

static bool check_file(const struct stat *file, const file_rules *rules, error_text *why)
{
    if (!S_ISREG(file->st_mode))
        return refuse(why, "it is not a regular file; put a %s there", rules->noun);
    if (file->st_mode & S_IWOTH)
        return refuse(why, "anyone may write to it; run chmod o-w on it");
    return file->st_size <= rules->max_size || refuse(why, "%s", rules->if_larger);
}

void snapshot_abandon(snapshot *self)
{
    if (!self->is_under_way)
        return;
    self->is_under_way = false;
    close(self->from);
    if (self->fd >= 0)
        close(self->fd);
}

static read_outcome give_up(snapshot *self, read_outcome outcome)
{
    snapshot_abandon(self);
    return outcome;
}

static read_outcome open_source(snapshot *self, const char *path, const file_rules *rules,
                                error_text *why)
{
    int from = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY); /* it may be a FIFO */
    if (from < 0)
        return explain_open(path, rules, why);
    *self = (snapshot){.fd = -1, .is_under_way = true, .from = from};
    if (fstat(from, &self->before) != 0)
        return give_up(self, explain_errno("read", why));
    if (!check_file(&self->before, rules, why))
        return give_up(self, READ_REFUSED);
    if (file_is_being_written(from, &self->before, WRITER_PATIENCE_S))
        return give_up(self, too_early(why));
    return READ_UNDER_WAY;
}

/* Writers cannot always be seen or held off, so it looks again after reading. */
static bool is_unchanged(const snapshot *self)
{
    struct stat after;
    return fstat(self->from, &after) == 0 && file_is_same(&self->before, &after);
}

void snapshot_hash_text(crypto_hash_sha256_state *hash, const char *text)
{
    crypto_hash_sha256_update(hash, (const unsigned char *)text, strlen(text) + 1);
}

void snapshot_finish_hash(crypto_hash_sha256_state *hash, char text[SHA256_HEX_SIZE])
{
    unsigned char digest[crypto_hash_sha256_BYTES];
    crypto_hash_sha256_final(hash, digest);
    sodium_bin2hex(text, SHA256_HEX_SIZE, digest, sizeof digest);
}

static read_outcome finish(snapshot *self, error_text *why)
{
    if (!is_unchanged(self))
        return give_up(self, too_early(why));
    if (fcntl(self->fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0)
        return give_up(self, explain_errno("copy", why));
    snapshot_finish_hash(&self->hash, self->sha256);
    self->is_under_way = false;
    close(self->from);
    return READ_DONE;
}

read_outcome snapshot_continue(snapshot *self, error_text *why)
{
    unsigned char block[64 * 1024];
    for (size_t i = 0; i < SLICE_BYTES / sizeof block; i++) {
        ssize_t count = self->left > 0 ? read(self->from, block, sizeof block) : 0;
        if (count == 0)
            return finish(self, why);
        if (count < 0 || !file_write_all(self->fd, block, (size_t)count))
            return give_up(self, explain_errno("copy", why));
        crypto_hash_sha256_update(&self->hash, block, (size_t)count);
        self->left -= count;
    }
    return READ_UNDER_WAY;
}

read_outcome snapshot_begin(snapshot *self, const char *path, error_text *why)
{
    read_outcome outcome = open_source(self, path, &for_library, why);
    if (outcome != READ_UNDER_WAY)
        return outcome;
    self->fd = memfd_create(basename(path), MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (self->fd < 0)
        return give_up(self, explain_errno("copy", why));
    self->left = self->before.st_size;
    crypto_hash_sha256_init(&self->hash);
    return snapshot_continue(self, why);
}

read_outcome snapshot_settings(const char *path, const plugin_limits *defaults,
                               plugin_settings **settings, error_text *why)
{
    snapshot file;
    read_outcome outcome = open_source(&file, path, &for_settings, why);
    if (outcome != READ_UNDER_WAY)
        return outcome;
    char text[SETTINGS_MAX_SIZE];
    ssize_t size = read(file.from, text, sizeof text);
    if (size < 0)
        return give_up(&file, explain_errno("read", why));
    if (size != file.before.st_size || !is_unchanged(&file))
        return give_up(&file, too_early(why));
    snapshot_abandon(&file);
    *settings = settings_parse(text, (size_t)size, defaults, why);
    return *settings ? READ_DONE : READ_REFUSED;
}

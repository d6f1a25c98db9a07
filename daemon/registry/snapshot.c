#include "registry/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_PLUGIN_BYTES = 256 << 20, SLICE_BYTES = 512 << 10 };

bool snapshot_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

static bool check_file(const struct stat *file, error_text *why)
{
    if (!S_ISREG(file->st_mode))
        return refuse(why, "it is not a regular file; put a shared library there");
    if (file->st_mode & S_IWOTH)
        return refuse(why, "anyone may write to it; run chmod o-w on it");
    if (file->st_size > MAX_PLUGIN_BYTES)
        return refuse(why, "it is larger than 256 MiB; strip it, or move its data to NAME.d");
    return true;
}

static snapshot_outcome explain_open(const char *path, error_text *why)
{
    int error = errno;
    /* It has gone since the folder was listed, most likely to make room for the next. */
    struct stat link;
    if (error == ENOENT && lstat(path, &link) != 0)
        return SNAPSHOT_TOO_EARLY;
    error_text_set(why, "cannot open it: %s; %s", strerror(error),
                   error == EACCES                     ? "let the daemon's user read it"
                   : error == ENOENT || error == ELOOP ? "point the link at the library"
                                                       : "mend that, and send SIGHUP");
    return SNAPSHOT_REFUSED;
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

static snapshot_outcome give_up(snapshot *self, snapshot_outcome outcome)
{
    snapshot_abandon(self);
    return outcome;
}

static snapshot_outcome fail_to_copy(snapshot *self, error_text *why)
{
    error_text_set(why, "cannot copy it: %s; mend that, and send SIGHUP", strerror(errno));
    return give_up(self, SNAPSHOT_REFUSED);
}

static snapshot_outcome finish(snapshot *self, error_text *why)
{
    struct stat after = {0};
    fstat(self->from, &after);
    if (!snapshot_same_file(&self->before, &after))
        return give_up(self, SNAPSHOT_TOO_EARLY);
    if (fcntl(self->fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0)
        return fail_to_copy(self, why);

    unsigned char digest[crypto_hash_sha256_BYTES];
    crypto_hash_sha256_final(&self->hash, digest);
    sodium_bin2hex(self->sha256, sizeof self->sha256, digest, sizeof digest);
    self->is_under_way = false;
    close(self->from);
    return SNAPSHOT_TAKEN;
}

snapshot_outcome snapshot_continue(snapshot *self, error_text *why)
{
    unsigned char block[64 * 1024];
    for (size_t i = 0; i < SLICE_BYTES / sizeof block; i++) {
        ssize_t count = self->left > 0 ? read(self->from, block, sizeof block) : 0;
        if (count == 0)
            return finish(self, why);
        if (count < 0 || write(self->fd, block, (size_t)count) != count)
            return fail_to_copy(self, why);
        crypto_hash_sha256_update(&self->hash, block, (size_t)count);
        self->left -= count;
    }
    return SNAPSHOT_UNDER_WAY;
}

snapshot_outcome snapshot_begin(snapshot *self, const char *path, error_text *why)
{
    int from = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY); /* it may be a FIFO */
    if (from < 0)
        return explain_open(path, why);
    *self = (snapshot){.fd = -1, .is_under_way = true, .from = from};
    fstat(from, &self->before);
    if (!check_file(&self->before, why))
        return give_up(self, SNAPSHOT_REFUSED);
    /* A read lease is denied while anyone has the file open for writing, and holds off new writers.
     * Only the file's owner can have one, so the two looks with fstat are needed as well. */
    if (fcntl(from, F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN)
        return give_up(self, SNAPSHOT_TOO_EARLY);

    self->fd = memfd_create(basename(path), MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (self->fd < 0)
        return fail_to_copy(self, why);
    self->left = self->before.st_size;
    crypto_hash_sha256_init(&self->hash);
    return snapshot_continue(self, why);
}

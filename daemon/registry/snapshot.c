#include "registry/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_PLUGIN_BYTES = 256 << 20 };

bool snapshot_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

static bool check_file(const struct stat *file, phrase *why)
{
    if (!S_ISREG(file->st_mode))
        return refuse(why, "it is not a regular file; put a shared library there");
    if (file->st_mode & S_IWOTH)
        return refuse(why, "anyone may write to it; run chmod o-w on it");
    if (file->st_size > MAX_PLUGIN_BYTES)
        return refuse(why, "it is larger than 256 MiB; strip it, or move its data to NAME.d");
    return true;
}

static bool copy_and_hash(snapshot *self, int from, off_t size)
{
    crypto_hash_sha256_state state;
    crypto_hash_sha256_init(&state);
    unsigned char block[64 * 1024], digest[crypto_hash_sha256_BYTES];
    for (ssize_t count; size > 0 && (count = read(from, block, sizeof block)) != 0; size -= count) {
        if (count < 0 || write(self->fd, block, (size_t)count) != count)
            return false;
        crypto_hash_sha256_update(&state, block, (size_t)count);
    }
    crypto_hash_sha256_final(&state, digest);
    sodium_bin2hex(self->sha256, sizeof self->sha256, digest, sizeof digest);
    return fcntl(self->fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) ==
           0;
}

static snapshot_outcome take_from(snapshot *self, int from, const char *name, phrase *why)
{
    struct stat before = {0}, after = {0};
    fstat(from, &before);
    if (!check_file(&before, why))
        return SNAPSHOT_REFUSED;
    /* A read lease is denied while anyone has the file open for writing, and holds off new writers.
     * Only the file's owner can have one, so the two looks with fstat are needed as well. */
    if (fcntl(from, F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN)
        return SNAPSHOT_TOO_EARLY;

    self->fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (self->fd < 0 || !copy_and_hash(self, from, before.st_size)) {
        phrase_set(why, "cannot copy it: %s", strerror(errno));
        return SNAPSHOT_REFUSED;
    }
    fstat(from, &after);
    return snapshot_same_file(&before, &after) ? SNAPSHOT_TAKEN : SNAPSHOT_TOO_EARLY;
}

snapshot_outcome snapshot_take(snapshot *self, const char *path, phrase *why)
{
    self->fd = -1;
    int from = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY); /* it may be a FIFO */
    if (from < 0) {
        /* It has gone since the folder was listed, most likely to make room for the next. */
        int error = errno;
        if (error == ENOENT && faccessat(AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW) != 0)
            return SNAPSHOT_TOO_EARLY;
        phrase_set(why, "cannot open it: %s; %s", strerror(error),
                   error == EACCES                     ? "let the daemon's user read it"
                   : error == ENOENT || error == ELOOP ? "point the link at the library"
                                                       : "mend that, and send SIGHUP");
        return SNAPSHOT_REFUSED;
    }
    snapshot_outcome outcome = take_from(self, from, basename(path), why);
    close(from);
    if (outcome != SNAPSHOT_TAKEN && self->fd >= 0)
        close(self->fd);
    return outcome;
}

/* Copies a plugin's file into sealed memory. Workers load the copy: a library that is overwritten
 * while loaded crashes, and dlopen gives the old code for a path that it has seen. */
#pragma once

#include "pool/version.h"

#include <sodium.h>
#include <sys/stat.h>

typedef enum {
    SNAPSHOT_UNDER_WAY,
    SNAPSHOT_TAKEN,
    SNAPSHOT_TOO_EARLY, /* the file is still being written */
    SNAPSHOT_REFUSED,
} snapshot_outcome;

typedef struct snapshot {
    /* Once it is taken. The descriptor is then the caller's. */
    int fd;
    char sha256[SHA256_HEX_SIZE];

    bool is_under_way;
    int from;
    struct stat before;
    off_t left;
    crypto_hash_sha256_state hash;
} snapshot;

/* Each of these copies one slice, so that a large file does not hold up the daemon's loop. */
snapshot_outcome snapshot_begin(snapshot *self, const char *path, error_text *why);
snapshot_outcome snapshot_continue(snapshot *self, error_text *why);

/* Does nothing unless it is under way. */
void snapshot_abandon(snapshot *self);

/* Whether two looks at a path saw the same file with the same content, as far as stat can tell. */
bool snapshot_same_file(const struct stat *a, const struct stat *b);

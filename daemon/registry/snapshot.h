/* Copies a plugin's files into memory. Workers load the copy of a library: one that is overwritten
 * while loaded crashes, and dlopen gives the old code for a path that it has seen. */
#pragma once

#include "pool/version.h"

#include <sodium.h>
#include <sys/stat.h>

/* With the last three, `why` says more. */
typedef enum {
    READ_UNDER_WAY,
    READ_DONE,
    READ_TOO_EARLY, /* the file is still being written */
    READ_DELAYED,   /* by a cause that may pass */
    READ_REFUSED,
} read_outcome;

typedef struct snapshot {
    /* Once it is done: sealed memory, which is then the caller's, and its hash. */
    int fd;
    char sha256[SHA256_HEX_SIZE];

    bool is_under_way;
    int from;
    struct stat before;
    off_t left;
    crypto_hash_sha256_state hash;
} snapshot;

/* Each of these copies one slice, so that a large file does not hold up the daemon's loop. */
read_outcome snapshot_begin(snapshot *self, const char *path, error_text *why);
read_outcome snapshot_continue(snapshot *self, error_text *why);

/* Does nothing unless it is under way. */
void snapshot_abandon(snapshot *self);

/* Reads a NAME.conf in one go, under the same rules. */
read_outcome snapshot_settings(const char *path, const plugin_limits *defaults,
                               plugin_settings **settings, error_text *why);

/* Adds a text to a hash, with its NUL. */
void snapshot_hash_text(crypto_hash_sha256_state *hash, const char *text);
/* Ends a hash, and gives it as text. */
void snapshot_finish_hash(crypto_hash_sha256_state *hash, char text[SHA256_HEX_SIZE]);

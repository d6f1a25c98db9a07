/* Copies a plugin's file into sealed memory. Workers load the copy: a library that is overwritten
 * while loaded crashes, and dlopen gives the old code for a path that it has seen. */
#pragma once

#include "pool/version.h"

#include <sys/stat.h>

typedef enum { SNAPSHOT_TAKEN, SNAPSHOT_TOO_EARLY, SNAPSHOT_REFUSED } snapshot_outcome;

typedef struct snapshot {
    int fd;
    char sha256[SHA256_HEX_SIZE];
} snapshot;

/* TOO_EARLY means that the file is still being written. */
snapshot_outcome snapshot_take(snapshot *self, const char *path, phrase *why);

/* Whether two looks at a path saw the same file with the same content, as far as stat can tell. */
bool snapshot_same_file(const struct stat *a, const struct stat *b);

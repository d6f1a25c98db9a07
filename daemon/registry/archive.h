/* The versions that are kept in the state folder, so that they outlast the daemon:
 *
 *     versions/1/NAME/          1 is the format; a later one gets a folder of its own
 *         serving, previous     links to two of the folders below
 *         rejected              a link with the content hash of the files that were rolled back
 *         CONTENT/              named by the version's content hash
 *             settings  library  data/
 *             file  settings-file  data-dir      links that say where the originals were
 *
 * No worker uses these files, so daemons may share them. Nothing here waits for the disk: a version
 * is checked against its hash when it is restored. Without a state folder nothing is kept. */
#pragma once

#include "pool/version.h"

/* Content hashes. Each is empty if there is no such version. */
typedef struct archive_index {
    char serving[SHA256_HEX_SIZE], previous[SHA256_HEX_SIZE], rejected[SHA256_HEX_SIZE];
} archive_index;

void archive_read_index(const config *settings, const char *name, archive_index *index);

/* Keeps the serving version and the index, and removes the versions that it does not name. A
 * failure is logged. */
void archive_keep(const config *settings, const version *serving, const archive_index *index);

void archive_forget(const config *settings, const char *name);

/* Returns a new version, which has not been tried; or NULL, with errno EAGAIN if the cause may
 * pass. It holds up the loop while it copies, which only a rollback or a refusal after a start
 * needs. */
version *archive_restore(const config *settings, const char *name, const char *content,
                         error_text *why);

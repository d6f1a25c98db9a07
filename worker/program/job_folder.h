/* A job's own folder, which is its HOME and its TMPDIR. */
#pragma once

#include <limits.h>
#include <stdbool.h>

typedef struct job_folder {
    char path[PATH_MAX - 2 * NAME_MAX];
} job_folder;

/* Makes one with a new name in `parent`, or with NULL among the system's temporary files. Returns
 * false with errno set. */
bool job_folder_make(job_folder *self, const char *parent);

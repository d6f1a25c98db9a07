#include "job_folder.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

bool job_folder_make(job_folder *self, const char *parent)
{
    static uint64_t serial;
    const char *usual = getenv("TMPDIR");
    errno = ENAMETOOLONG;
    return snprintf(self->path, sizeof self->path, "%s/job-%" PRIu64 "-XXXXXX",
                    parent  ? parent
                    : usual ? usual
                            : P_tmpdir,
                    ++serial) < (int)sizeof self->path &&
           mkdtemp(self->path);
}

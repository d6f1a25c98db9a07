/* A private daemon for one plugin file. Its plugin folder holds only links to that file and to its
 * NAME.d, so that the libraries beside the file are not loaded. */
#pragma once

#include "session.h"

typedef struct stage {
    session daemon;
    char *name;       /* the file's, without ".so" */
    const char *link; /* the file, as the daemon lists it */
    FILE *log;
    off_t log_taken;
} stage;

/* Complains if it fails. Call stage_close either way. There can be one stage at a time. */
exit_status stage_open(stage *self, const char *file, bool confined);
void stage_close(stage *self);

/* The last few lines that the plugin has printed since the previous call, for the caller to free.
 */
char *stage_take_printout(stage *self);

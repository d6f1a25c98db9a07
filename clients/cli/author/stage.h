/* A private daemon for one plugin. Its plugin folder holds only links to NAME.so, NAME.conf and
 * NAME.d, so that the plugins beside them are not loaded. */
#pragma once

#include "session.h"

/* How a worker's line about a denied system call starts. The call's name follows. */
#define DENIAL "sandbox: denied "
/* How its line starts about a denial that is most likely harmless. */
#define SANDBOX_NOTE "sandbox: note: "

#define SANDBOX_ADVICE                                                                             \
    "The sandbox denied something that puzzled-run would allow. read = PATH in the plugin's "      \
    "settings allows reading a file, and the daemon's --unconfined allows all."

typedef struct stage {
    session daemon;
    const char *file; /* NAME.so or NAME.conf, as the user named it */
    char *name;
    char *folder;  /* with the links */
    char *preload; /* the sanitizer's library, if the plugin needs one */
    bool is_sanitized;
    FILE *log;
    off_t log_taken;
    char denied[256]; /* the system calls that the sandbox has denied so far, as a list in words */
    char note[128];   /* the latest such line, without its start */
} stage;

/* Complains if it fails. Call stage_close either way. */
exit_status stage_open(stage *self, const char *file, bool confined);
void stage_close(stage *self);

/* The most telling of the lines that the plugin has printed since the previous call, for the
 * caller to free, or NULL if there are none. It brings `denied` and `note` up to date. */
char *stage_take_printout(stage *self);

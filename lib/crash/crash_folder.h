/* STATE/crashes, where the newest crash files stay. They hold clients' inputs, so only the daemon's
 * user may read them. */
#pragma once

#include "crash/crash_file.h"

enum {
    CRASH_FOLDER_MAX_FILES = 50,
    CRASH_FOLDER_MAX_PER_PLUGIN = 10,
    CRASH_FOLDER_MAX_BYTES = 256 << 20,
};

/* Removes the oldest files to make room. Returns the new file's path to free, or NULL. */
char *crash_folder_save(const char *state_dir, const char *name, const crash_file *crash,
                        error_text *why);

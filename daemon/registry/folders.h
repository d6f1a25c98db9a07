/* Lists the *.so files in the plugin folders. */
#pragma once

#include "base/config.h"
#include "base/name.h"
#include "base/watch.h"

#define BAD_FILE_NAME "its name is not allowed; rename it to NAME.so, where NAME is " NAME_RULE

typedef struct found_file {
    char *path;
    size_t rank;                    /* of its folder */
    char name[NAME_MAX_LENGTH + 1]; /* empty if the file's name is not a plugin's */
} found_file;

typedef struct found_files {
    found_file *items;
    size_t count;
} found_files;

/* In job_record of rank. A missing folder is an empty one. From now on `changes` watches the
 * folders and these files. */
found_files folders_list(const string_list *folders, watch *changes);
void found_files_release(found_files *self);

/* The first file with this name, which is the one that counts; or NULL. */
const found_file *found_files_winner(const found_files *self, const char *name);

/* Lists the NAME.so and NAME.conf files in the plugin folders. */
#pragma once

#include "base/config.h"
#include "base/name.h"
#include "base/watch.h"

typedef enum { FILE_LIBRARY, FILE_SETTINGS } file_kind;

typedef struct found_file {
    char *path;
    file_kind kind;
    size_t rank;                    /* of its folder */
    char name[NAME_MAX_LENGTH + 1]; /* empty if the file's name is not a plugin's */
    bool is_new;                    /* the listing before this one lacked it */
    /* Linkers, editors and install delete a file before they write the new one. So a file that has
     * gone stays listed for a moment, with the time when it was first missed. Otherwise NEVER. */
    nanos missing_since;
} found_file;

typedef struct folder_state {
    string_list names;
    bool was_read; /* ever */
    int error;     /* of the last reading, or 0 */
} folder_state;

typedef struct folders {
    const string_list *paths;
    folder_state *states;
    found_file *files; /* by rank, and then by path */
    size_t count;
    bool is_incomplete; /* a shortage has so far kept it from ever reading one of them */
} folders;

void folders_init(folders *self, const string_list *paths);
void folders_release(folders *self);

/* Reads the folders again. One that cannot be read keeps its files, and is retried through
 * `changes`, which from now on watches the folders and these files. With `is_reload`, it does not
 * wait for missing files. Returns whether it is waiting for one. */
bool folders_scan(folders *self, watch *changes, nanos now, bool is_reload);

/* The first file with this name, which is the one that counts; or NULL. */
const found_file *folders_winner(const folders *self, const char *name, file_kind kind);

/* Why a file without a valid name is refused. */
const char *folders_name_advice(const found_file *file);

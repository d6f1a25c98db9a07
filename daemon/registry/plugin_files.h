/* The files that make one plugin: NAME.so, NAME.conf and NAME.d. When any of them changes, it reads
 * them into a new version, in three steps: the settings, which say where the other two are; the
 * data folder's fingerprint; and the copies. */
#pragma once

#include "registry/data_folder.h"
#include "registry/draft.h"
#include "registry/folders.h"

typedef struct followed_file {
    char *path;       /* NULL if there is none */
    size_t rank;      /* of its folder */
    struct stat seen; /* at the last scan */
    bool is_fresh;    /* it had only just changed then, so it may change again and look the same */
} followed_file;

typedef enum { FILES_AT_REST, FILES_DUE, FILES_WALKING, FILES_COPYING } files_step;

typedef struct plugin_files {
    const char *name;
    const config *config;
    timers *clock;
    followed_file library, conf;
    data_folder data;
    work_item *owner;

    /* For `library = FILE`. */
    char *library_name; /* as the last sound settings have it, or NULL */
    followed_file named;
    watch *named_changes;

    /* As of the last reading. */
    bool is_conf_main;     /* NAME.conf says what to serve, and NAME.so does not come first */
    bool is_conf_shadowed; /* it does, and NAME.so comes first */
    bool is_conf_at_fault; /* if the reading failed */
    uint64_t fingerprint;  /* of the data */
    uint64_t counted;      /* the fingerprint that counts for a version's identity */
    unsigned delays;       /* readings in a row that were READ_DELAYED */

    files_step step;
    bool wants_refresh; /* of the data */
    plugin_settings *settings;
    draft draft;
    timer next_slice, retry;
} plugin_files;

/* When the data or a named library changes, it puts `owner` on its list. */
void plugin_files_init(plugin_files *self, const char *name, const config *settings,
                       watcher *shared, timers *clock, work_item *owner);
void plugin_files_release(plugin_files *self);

/* Takes the files that a scan has found. With two NULLs it stops. Returns whether either is another
 * file than before, or has been touched. */
bool plugin_files_update(plugin_files *self, const found_file *library, const found_file *conf,
                         bool is_reload);

/* Does one slice of whatever is due. Call it after each turn of the loop, until it is at rest.
 * READ_UNDER_WAY also means that there is nothing to do. After READ_DONE the version is the
 * caller's, and after READ_TOO_EARLY and READ_DELAYED it tries again by itself. */
read_outcome plugin_files_tend(plugin_files *self, version **made, error_text *why);

/* Whether a reading is due now or under way. */
bool plugin_files_are_being_read(const plugin_files *self);
/* Whether nothing is under way, and no reading is to be tried again. */
bool plugin_files_are_at_rest(const plugin_files *self);

/* The file that stands for the plugin: NAME.so, or else the NAME.conf that says what to serve. */
const char *plugin_files_main(const plugin_files *self);

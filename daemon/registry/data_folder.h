/* Follows everything under a plugin's NAME.d, through links too, and sums it up in a fingerprint.
 * It compares what stat says and reads no file. The fingerprint changes once the folder has been
 * still for a moment, so that a copy in progress is not taken for new data. */
#pragma once

#include "base/watch.h"
#include "base/worklist.h"

#include <dirent.h>

typedef struct data_folder {
    uint64_t fingerprint;
    bool is_refreshing; /* the fingerprint is not ready yet */
    int error;          /* that ended the last walk early, or 0 */

    timers *clock;
    work_item *owner;
    watch *changes;
    char *path;

    /* A walk lists the folders that it has found, breadth first. */
    STAILQ_HEAD(, subfolder) found;
    struct subfolder *current; /* whose turn it is; NULL between walks */
    DIR *listing;
    uint64_t sum, last_sum;
    size_t count;
    nanos walk_began, moved_at;
    bool has_writer, wants_walk, was_too_large;
    timer next_slice, next_walk;
} data_folder;

/* When a walk falls due, it puts `owner` on its list. */
void data_folder_init(data_folder *self, watcher *shared, timers *clock, work_item *owner);
void data_folder_release(data_folder *self);

/* Follows this path from now on, and takes the folder as it is, without waiting. */
void data_folder_refresh(data_folder *self, const char *path);
void data_folder_stop(data_folder *self);

/* Does one slice of whatever is due. Call it after each turn of the loop, until it is at rest. */
void data_folder_tend(data_folder *self);
bool data_folder_is_at_rest(const data_folder *self);

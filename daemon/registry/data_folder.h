/* Follows everything under a plugin's NAME.d, through links too, and sums it up in a fingerprint.
 * It compares what stat says and reads no file. The fingerprint changes once the folder has been
 * still for a moment, so that a copy in progress is not taken for new data.
 *
 * An unconfined plugin can write to the folder itself, and nothing tells who made a change. So a
 * file that changes three times in quick succession is taken for the plugin's own, and ignored
 * until the next refresh. Making or removing a file counts as a change to the folder that has it.
 */
#pragma once

#include "base/table.h"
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
    nanos own_window;

    /* A walk moves each entry that it finds from `unseen` to `seen`, breadth first. */
    table by_path;
    TAILQ_HEAD(, data_entry) seen, unseen;
    struct data_entry *current; /* whose turn it is to be listed; NULL between walks */
    DIR *listing;
    uint64_t walk, sum;
    size_t count;
    nanos walk_began;
    bool wants_walk, was_too_large;
    timer next_slice, next_walk;
} data_folder;

/* When a walk falls due, it puts `owner` on its list. */
void data_folder_init(data_folder *self, watcher *shared, timers *clock, work_item *owner);
void data_folder_release(data_folder *self);

/* Follows this path from now on, and takes the folder as it is, without waiting. Changes that are
 * less than `own_window` apart are in quick succession; it is 0 for a plugin that cannot write. */
void data_folder_refresh(data_folder *self, const char *path, nanos own_window);
void data_folder_stop(data_folder *self);

/* Does one slice of whatever is due. Call it after each turn of the loop, until it is at rest. */
void data_folder_tend(data_folder *self);
bool data_folder_is_at_rest(const data_folder *self);

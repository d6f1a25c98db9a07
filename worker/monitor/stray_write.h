/* Landlock keeps a plugin's writing inside its cache folder, and says nothing when it does. This
 * foresees its verdict, for the log alone, and stands in for it where it has none. */
#pragma once

#include <limits.h>
#include <seccomp.h>
#include <stdbool.h>

/* Whether the call opens a file to write or makes a folder, and so is Landlock's to judge. */
bool stray_write_is_possible(const struct seccomp_data *call);

/* Whether such a call aims outside `cache_dir`, which may be NULL. `path` becomes the path that the
 * process gave. False also if this process may not read the other's memory. */
bool stray_write_find(const struct seccomp_notif *request, const char *cache_dir,
                      char path[PATH_MAX]);

/* Landlock does not govern a file's mode or times. If the call changes those of a file inside
 * `cache_dir`, this makes the change itself and returns true. */
bool stray_write_do_instead(const struct seccomp_notif *request, const char *cache_dir);

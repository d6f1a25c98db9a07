/* The folder for a job's temporary files. It lies in the plugin's cache folder, the one place where
 * the sandbox lets a program write. Each worker has its own, and empties it after each job. */
#pragma once

/* Makes this worker's folder, and removes those that earlier workers have left. Returns its path,
 * which lives as long as the process, or NULL if it cannot be made. */
const char *scratch_open(const char *cache_dir);

void scratch_empty(const char *path);

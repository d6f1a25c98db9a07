/* --output-dir: a file for each answer. It is named like the puzzle's file, or for a generated
 * puzzle by its seed. With --to FORMAT, the name also gets the ending .FORMAT. A fetched answer
 * is named by its ticket where it is not final, or where another file has its name. */
#pragma once

#include "console.h"
#include "subject.h"

/* Makes the folder. Complains if two of the jobs would share a file, or if one would overwrite a
 * puzzle. */
exit_status output_dir_prepare(const char *folder, const puzzled_client_request *request,
                               const char *const *files, size_t count);

/* Saves the answer if there is one, and reports the rest as report_job does. */
exit_status output_dir_report(const char *folder, const subject *job,
                              const puzzled_client_reply *reply, bool json);

/* `mode` is fopen's. On failure it leaves no part of the data behind, and sets errno. */
bool write_whole_file(const char *path, const char *mode, const char *data, size_t size);

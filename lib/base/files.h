/* Reading files and folders that other programs may be changing, on a machine that may be short of
 * descriptors or memory. */
#pragma once

#include "base/string_list.h"

#include <dirent.h>
#include <sys/stat.h>

/* Whether an errno tells of the machine's state and not of the file, so that the same call may work
 * later although nothing on disk has changed. */
bool file_error_may_pass(int error);

/* Whether two looks at a path saw the same file with the same content, as far as stat can tell. */
bool file_is_same(const struct stat *a, const struct stat *b);

/* Whether anyone has the file open for writing, and has written in the last `patience_s` seconds.
 * If the answer is no, writers wait until `fd` is closed. Only a file's owner can tell: for other
 * files the answer is always no. */
bool file_is_being_written(int fd, const struct stat *status, int patience_s);

/* Returns false with errno set. */
bool file_write_all(int fd, const void *bytes, size_t size);

/* Brings `names` up to date with a folder's entries, sorted. Hidden ones, such as those that rsync
 * and editors leave, are left out, and a missing folder is empty.
 *
 * A folder that cannot be read is not empty. Then it returns false with errno set, and takes out
 * only the names that are known to be gone. */
bool folder_list(const char *folder, string_list *names);

/* A filter for scandir that leaves out "." and "..". */
int folder_entry_is_real(const struct dirent *entry);

/* Removes a folder with all that is in it, read-only folders too, and returns whether it is gone.
 * It follows no link. */
bool folder_remove(const char *folder);

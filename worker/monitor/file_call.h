/* A system call about a file, which waits in a worker's process for the monitor's answer. */
#pragma once

#include "sandbox/allow_list.h"

#include <limits.h>
#include <seccomp.h>

typedef enum {
    FILE_CALL_NONE, /* it is not one that Landlock judges */
    FILE_CALL_READ, /* or run */
    FILE_CALL_WRITE,
} file_call_kind;

file_call_kind file_call_kind_of(const struct seccomp_data *call);

/* Finds where the call aims: a file, or for a new one its path, free of links. False if the call
 * will fail anyway, if it aims at a descriptor that the process has already, or if this process may
 * not read the other's memory. */
bool file_call_find(const struct seccomp_notif *request, char path[PATH_MAX], bool *is_folder);

/* Landlock does not govern a file's mode or times. If the call changes those of a file inside a
 * writable folder, this makes the change itself and returns true. */
bool file_call_do_instead(const struct seccomp_notif *request, const allow_list *files);

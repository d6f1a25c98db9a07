/* The files that a worker may use. Landlock enforces the list, and the monitor has a copy, by which
 * it names what is denied. All paths in it are absolute and free of links. */
#pragma once

#include "base/string_list.h"

/* It starts as zero. */
typedef struct allow_list {
    string_list readable, writable; /* each with all that lies below it */
    /* Left out of any readable folder that they lie in. A plugin folder, for one, lies in /usr. */
    string_list excluded;
} allow_list;

/* Adds a path to one of the three, after following its links. False, with errno set, if there is no
 * such file. */
bool allow_list_add(string_list *paths, const char *path);
void allow_list_release(allow_list *self);

/* Whether `path` is `folder`, or lies below it. */
bool path_is_within(const char *path, const char *folder);

/* A folder may be listed even if it is excluded. */
bool allow_list_can_read(const allow_list *self, const char *path, bool is_folder);
bool allow_list_can_write(const allow_list *self, const char *path);

/* Returns a descriptor with the list in it, or -1. */
int allow_list_export(const allow_list *self);
/* Takes over such a descriptor. */
bool allow_list_import(allow_list *self, int fd);

/* The names of plugins, formats and options. */
#pragma once

#include <stdbool.h>
#include <string.h>

enum { NAME_MAX_LENGTH = 63 };

#define NAME_RULE "1 to 63 lower-case letters, digits, '-' and '_'"

static inline bool name_is_valid(const char *name)
{
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-_");
    return length > 0 && length <= NAME_MAX_LENGTH && name[length] == '\0';
}

/* A small job looks up a dozen names, and for a few letters this beats a call to strcmp. */
static inline bool name_equals(const char *a, const char *b)
{
    while (*a && *a == *b)
        a++, b++;
    return *a == *b;
}

/* Turns the path of NAME.so into that of the plugin's data folder, NAME.d. */
static inline void name_data_folder(char *path)
{
    memcpy(path + strlen(path) - strlen("so"), "d", sizeof "d");
}

/* Finds the plugin's name in a file's name, NAME.so, unless it breaks the rule. */
static inline bool name_of_plugin_file(const char *file, char name[NAME_MAX_LENGTH + 1])
{
    size_t length = strcspn(file, ".");
    if (length > NAME_MAX_LENGTH || strcmp(file + length, ".so") != 0)
        return false;
    *(char *)mempcpy(name, file, length) = '\0';
    return name_is_valid(name);
}

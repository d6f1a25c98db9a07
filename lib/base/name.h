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

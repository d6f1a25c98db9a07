/* A plugin lists its formats in the order of an enum of its own. */
#pragma once

#include <puzzled/plugin.h>
#include <string.h>

/* The index of a job's format in such a list, or `otherwise` if the name is empty. */
static inline unsigned formats_find(const puzzled_format *list, const char *name,
                                    unsigned otherwise)
{
    for (unsigned i = 0; *name && list[i].name; i++) {
        if (strcmp(name, list[i].name) == 0)
            return i;
    }
    return otherwise;
}

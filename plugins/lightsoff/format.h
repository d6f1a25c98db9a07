#pragma once

#include <puzzled/plugin.h>

typedef enum format {
    FORMAT_CODECHEF,
    FORMAT_GRID,
    FORMAT_PBM,
    FORMAT_FLIP,
    FORMAT_PROTO,
    FORMAT_ART,
    FORMAT_SVG,
    FORMAT_JSON,
    FORMAT_LIST,
    FORMAT_NONE,
} format;

/* For the vtable, in the order above. */
extern const puzzled_format format_list[];

/* The format of a name in a job, or `otherwise` if the name is empty. */
format format_named(const char *name, format otherwise);

static inline const char *format_name(format self)
{
    return format_list[self].name;
}

/* The formats of puzzles and answers, and the options that complete their rules. */
#pragma once

#include <puzzled/plugin.h>

#include "jetpack/field.h"

/* FORMAT_UNKNOWN is an empty name, or text with no obstacle to tell its dialect by. */
typedef enum {
    FORMAT_COCI,
    FORMAT_TOGGLE,
    FORMAT_PROTO,
    FORMAT_ART,
    FORMAT_SVG,
    FORMAT_JSON,
    FORMAT_UNKNOWN
} format_id;

/* The plugin's description of them, by format_id. */
extern const puzzled_format format_list[];

/* The format of that name, or `otherwise` for "". */
format_id format_named(const char *name, format_id otherwise);

/* The option "finish", whose default depends on the formats. */
puzzled_outcome format_finish(const puzzled_job *job, format_id puzzle, format_id answer,
                              finish *value);

/* The option "start_row", as a height. */
puzzled_outcome format_start(const puzzled_job *job, int *height);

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

/* The options "start_row", "start_column" and "start_on". */
puzzled_outcome format_start(const puzzled_job *job, player *start);

/* Takes the same from a puzzle's own fields, where 0 is one that is left out. Returns NULL, or the
 * name of a field whose option says something else. */
const char *format_merge_start(player *start, uint64_t row, uint64_t column, bool is_on);

#define FORMAT_TWO_STARTS "the option of this name says otherwise; give it in one place only"

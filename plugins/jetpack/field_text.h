#pragma once

#include "common/heading.h"
#include "jetpack/field_reader.h"

/* Reads the rest of a text as ten rows, perhaps below their width. `on` is the symbol of an
 * obstacle, or 0 for the usual ones. An unknown *format becomes the dialect that the obstacles
 * show. The field comes with its start. */
puzzled_outcome field_text_read(field_reader *memory, text *source, const heading *skipped,
                                uint32_t on, field *course, format_id *format);

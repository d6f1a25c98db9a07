#pragma once

#include "common/title.h"
#include "jetpack/field_memory.h"
#include "jetpack/format.h"

/* `on` is the symbol of an obstacle, or 0 for the usual ones. */
alphabet field_text_alphabet(uint32_t on, format_id format);

/* Reads the rest of a text as ten rows, perhaps below their width. An unknown *format becomes the
 * dialect that the obstacles show. The field comes with the start and any width that the options
 * give. */
puzzled_outcome field_text_read(field_memory *memory, text *source, const titles *skipped,
                                const alphabet *symbols, field *course, format_id *format);

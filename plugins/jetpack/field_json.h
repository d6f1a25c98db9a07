#pragma once

#include "common/text.h"
#include "jetpack/field_memory.h"
#include "jetpack/format.h"

/* Reads the rest of a text as a JSON puzzle. The field comes with the start that the options give.
 */
puzzled_outcome field_json_read(field_memory *memory, const text *source, field *course);

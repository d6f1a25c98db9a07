#pragma once

#include "common/text.h"
#include "jetpack/field_reader.h"

/* Reads the rest of a text as a JSON puzzle. The field comes with the start that the option gives.
 */
puzzled_outcome field_json_read(field_reader *memory, const text *source, field *course);

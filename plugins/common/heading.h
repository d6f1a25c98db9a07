/* Headings: a first row or a first column that counts up, as pandas and spreadsheets write. */
#pragma once

#include "common/frame.h"

/* Lists the ways to read a table, from the whole of it to the least, and returns their number: two
 * for each heading whose numbers could also be cells. `names` is the line above, which may name the
 * columns, or an empty one. */
size_t headings_list(const frame *whole, const alphabet *symbols, text_line names, frame parts[4]);

/* Turns a row of characters into a row of a bitmap and back, many cells at a time. Each function
 * may read and write PACKING_SLACK bytes past what it is given. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/cpu.h"

enum { PACKING_SLACK = 8 };

/* False if any character is neither `off` nor `lit`, which must differ. */
bool packing_read(cpu_level level, const char *chars, size_t count, char off, char lit,
                  uint8_t *bits);

/* Reads up to `rows` lines of `columns` such characters, each with a line feed after it, into the
 * rows of a bitmap. Returns the number that it read before one was different. */
size_t packing_read_lines(cpu_level level, const char *chars, size_t rows, size_t columns, char off,
                          char lit, uint8_t *bits);

/* Writes '0' and '1'. */
void packing_write(cpu_level level, const uint8_t *bits, size_t count, char *chars);

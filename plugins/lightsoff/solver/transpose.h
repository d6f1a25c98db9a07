/* Transposes matrices of bits. */
#pragma once

#include "bitmap.h"

/* Exchanges bit i of word j with bit j of word i. */
void transpose_square(uint64_t square[64]);

/* Writes a bitmap whose rows are the source's columns, and whose spare bits are zero. */
void transpose_bitmap(const bitmap *source, uint8_t *result);

/* Frames for pictures in a terminal. They are plain UTF-8, with no escape codes, so that they can
 * be piped and pasted. Widths count terminal columns inside the frame. */
#pragma once

#include "common/writer.h"

/* Each row of a picture stands between these. */
#define ART_ROW_START "│"
#define ART_ROW_END "│\n"

void art_top(writer *out, size_t width);
void art_bottom(writer *out, size_t width);

void art_repeat(writer *out, const char *glyph, size_t count);

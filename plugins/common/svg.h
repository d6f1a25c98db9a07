/* SVG pictures in one look. Each is drawn on a dark card of its own, so that it suits light and
 * dark pages alike. Shapes that are not here go through writer_print. */
#pragma once

#include "common/writer.h"

#define SVG_CARD "#141b2d"  /* the background */
#define SVG_PANEL "#1e2840" /* empty cells */
#define SVG_SOLID "#56688f" /* obstacles */
#define SVG_WARM "#ffb938"  /* whatever is on or lit */
#define SVG_COOL "#4fd1e8"  /* the answer's other marks */
#define SVG_ALERT "#ff6b7a" /* what went wrong */
#define SVG_INK "#e6ebf7"   /* captions */
#define SVG_FAINT "#8d9bbd" /* rulers and legends */

/* Opens the picture and draws its card. The title is for screen readers. */
void svg_begin(writer *out, int width, int height, const char *title);

void svg_rect(writer *out, int x, int y, int width, int height, int radius, const char *fill);

void svg_circle(writer *out, int x, int y, int radius, const char *fill);

/* Text on the baseline y, escaped. The anchor is "start", "middle" or "end". */
void svg_text(writer *out, int x, int y, int size, const char *anchor, const char *fill,
              const char *format, ...) PUZZLED_PRINTF(7);

/* Closes the picture and flushes the writer. */
void svg_end(writer *out);

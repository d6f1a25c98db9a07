#include "common/art.h"

static void draw_edge(writer *out, const char *left, size_t width, const char *right)
{
    writer_text(out, left);
    art_repeat(out, "─", width);
    writer_text(out, right);
}

void art_top(writer *out, size_t width)
{
    draw_edge(out, "┌", width, "┐\n");
}

void art_bottom(writer *out, size_t width)
{
    draw_edge(out, "└", width, "┘\n");
}

void art_repeat(writer *out, const char *glyph, size_t count)
{
    while (count--)
        writer_text(out, glyph);
}

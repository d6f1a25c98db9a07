#include "common/svg.h"

#include <stdarg.h>
#include <stdio.h>

enum { CARD_RADIUS = 12, MAX_TEXT_SIZE = 256 };

static void write_escaped(writer *out, const char *string)
{
    for (; *string; string++) {
        if (strchr("<>&", *string))
            writer_print(out, "&#%d;", *string);
        else if ((unsigned char)*string >= ' ')
            writer_char(out, *string);
    }
}

void svg_begin(writer *out, int width, int height, const char *title)
{
    writer_print(out,
                 "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
                 "viewBox=\"0 0 %d %d\" role=\"img\" font-family=\"system-ui, sans-serif\">\n"
                 "<title>",
                 width, height, width, height);
    write_escaped(out, title);
    writer_text(out, "</title>\n");
    svg_rect(out, 0, 0, width, height, CARD_RADIUS, SVG_CARD);
}

void svg_rect(writer *out, int x, int y, int width, int height, int radius, const char *fill)
{
    writer_print(out,
                 "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" rx=\"%d\" fill=\"%s\"/>\n", x,
                 y, width, height, radius, fill);
}

void svg_circle(writer *out, int x, int y, int radius, const char *fill)
{
    writer_print(out, "<circle cx=\"%d\" cy=\"%d\" r=\"%d\" fill=\"%s\"/>\n", x, y, radius, fill);
}

void svg_text(writer *out, int x, int y, int size, const char *anchor, const char *fill,
              const char *format, ...)
{
    char string[MAX_TEXT_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(string, sizeof string, format, arguments);
    va_end(arguments);
    writer_print(out, "<text x=\"%d\" y=\"%d\" font-size=\"%d\" text-anchor=\"%s\" fill=\"%s\">", x,
                 y, size, anchor, fill);
    write_escaped(out, string);
    writer_text(out, "</text>\n");
}

void svg_end(writer *out)
{
    writer_text(out, "</svg>\n");
    writer_flush(out);
}

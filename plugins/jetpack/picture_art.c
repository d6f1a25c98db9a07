#include "common/art.h"
#include "jetpack/picture.h"

/* Cells two characters wide look square, and a strip of them fits in 80 characters. */
enum { CELL_WIDTH = 2, STRIP_COLUMNS = 35 };

static const char *glyph(const picture *self, size_t column, int height)
{
    if (!(self->course->open[column] >> height & 1))
        return self->has_wall && column == self->wall ? "██" : "▒▒";
    if (self->reached[column] >> height & 1)
        return "· ";
    if (!self->has_flight || column < self->course->start.column || self->heights[column] != height)
        return "  ";
    if (column + 1 == self->course->columns)
        return "● ";
    if (self->powered[column])
        return height == FIELD_CEILING ? "⇒ " : "⇗ ";
    return height == 0 ? "→ " : "↘ ";
}

static void draw_ruler(writer *out, size_t first, size_t end)
{
    size_t written = 0;
    for (size_t column = first; column < end; column++) {
        if (!picture_labels(column))
            continue;
        char label[NUMBER_ROOM];
        size_t size = (size_t)(put_number(label, column + 1) - label);
        size_t place = 1 + (column - first) * CELL_WIDTH;
        art_repeat(out, " ", place - written);
        writer_bytes(out, label, size);
        written = place + size;
    }
    writer_char(out, '\n');
}

static void draw_strip(const picture *self, writer *out, size_t first, size_t end)
{
    art_top(out, (end - first) * CELL_WIDTH);
    for (int height = FIELD_CEILING; height >= 0; height--) {
        writer_text(out, ART_ROW_START);
        for (size_t column = first; column < end; column++)
            writer_text(out, glyph(self, column, height));
        writer_text(out, ART_ROW_END);
    }
    art_bottom(out, (end - first) * CELL_WIDTH);
    draw_ruler(out, first, end);
}

void picture_draw_art(const picture *self, writer *out)
{
    size_t columns = self->course->columns;
    for (size_t first = 0; first < columns; first += STRIP_COLUMNS)
        draw_strip(self, out, first,
                   columns - first < STRIP_COLUMNS ? columns : first + STRIP_COLUMNS);
    const char *legend = self->has_flight ? "   ⇗ jetpack on   ↘ off"
                         : self->has_wall ? "   · within reach"
                                          : "";
    writer_print(out, "%s%s\n", self->caption, legend);
}

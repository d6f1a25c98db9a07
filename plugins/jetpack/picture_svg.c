#include <sys/param.h>

#include "common/svg.h"
#include "jetpack/picture.h"

enum {
    STRIP_COLUMNS = 50,
    CELL = 20,
    GAP = 2, /* around an obstacle, so that a flight passes between two that touch at a corner */
    MARGIN = 20,
    HEADER = 52,
    FIELD_HEIGHT = FIELD_ROWS * CELL,
    STRIP_HEIGHT = FIELD_HEIGHT + 34,
    LEGEND_WIDTH = 160,
    MIN_WIDTH = 340,
    WALL_MIN_WIDTH = 440
};

/* The columns from `first` until before `end`, and their top left corner. */
typedef struct {
    size_t first, end;
    int left, top;
} strip;

static int centre_x(const strip *part, size_t column)
{
    return part->left + (int)(column - part->first) * CELL + CELL / 2;
}

static int centre_y(const strip *part, int height)
{
    return part->top + (FIELD_CEILING - height) * CELL + CELL / 2;
}

static void draw_column(const picture *self, writer *out, const strip *part, size_t column)
{
    int x = centre_x(part, column), side = CELL - 2 * GAP;
    bool is_wall = self->has_wall && column == self->wall;
    for (int height = 0; height < FIELD_ROWS; height++) {
        int y = centre_y(part, height);
        if (!(self->course->open[column] >> height & 1))
            svg_rect(out, x - side / 2, y - side / 2, side, side, 4,
                     is_wall ? SVG_ALERT : SVG_SOLID);
        else if (self->reached[column] >> height & 1)
            svg_circle(out, x, y, 3, SVG_COOL);
    }
    if (picture_labels(column))
        svg_text(out, x, part->top + FIELD_HEIGHT + 18, 11, "middle", SVG_FAINT, "%zu", column + 1);
}

static void begin_line(writer *out, const char *colour, int width, const char *opacity)
{
    writer_print(out,
                 "<path fill=\"none\" stroke=\"%s\" stroke-width=\"%d\" opacity=\"%s\" "
                 "stroke-linecap=\"round\" d=\"",
                 colour, width, opacity);
}

/* The path data of the moves of one kind. Each cell draws its half of the moves in and out, so a
 * move from one strip to the next shows in both. */
static void trace_moves(const picture *self, writer *out, const strip *part, bool powered)
{
    size_t start = self->course->start.column;
    for (size_t column = MAX(part->first, start); column < part->end; column++) {
        int x = centre_x(part, column), height = self->heights[column], y = centre_y(part, height);
        if (column > start && self->powered[column - 1] == powered)
            writer_print(out, "M%d %dl%d %d", x, y, -CELL / 2,
                         (height - self->heights[column - 1]) * CELL / 2);
        if (column + 1 < self->course->columns && self->powered[column] == powered)
            writer_print(out, "M%d %dl%d %d", x, y, CELL / 2,
                         (height - self->heights[column + 1]) * CELL / 2);
    }
    writer_text(out, "\"/>\n");
}

static void draw_player(const picture *self, writer *out, const strip *part, size_t column)
{
    int x = centre_x(part, column), y = centre_y(part, self->heights[column]);
    svg_circle(out, x, y, 6, SVG_INK);
    if (column == self->course->start.column)
        svg_circle(out, x, y, 3, SVG_PANEL);
}

static void draw_flight(const picture *self, writer *out, const strip *part)
{
    begin_line(out, SVG_WARM, 11, ".2");
    trace_moves(self, out, part, true);
    begin_line(out, SVG_COOL, 2, "1");
    trace_moves(self, out, part, false);
    begin_line(out, SVG_WARM, 4, "1");
    trace_moves(self, out, part, true);
    if (part->end == self->course->columns)
        draw_player(self, out, part, part->end - 1);
}

static void draw_strip(const picture *self, writer *out, const strip *part)
{
    int width = (int)(part->end - part->first) * CELL;
    svg_rect(out, part->left - GAP, part->top - GAP, width + 2 * GAP, FIELD_HEIGHT + 2 * GAP, 6,
             SVG_PANEL);
    for (size_t column = part->first; column < part->end; column++)
        draw_column(self, out, part, column);
    if (self->has_flight)
        draw_flight(self, out, part);
    size_t start = self->course->start.column;
    if (start >= part->first && start < part->end)
        draw_player(self, out, part, start);
}

static void draw_header(const picture *self, writer *out, int width)
{
    const int baseline = 33, x = width - MARGIN - LEGEND_WIDTH;
    svg_text(out, MARGIN, baseline, 16, "start", SVG_INK, "%s", self->caption);
    if (!self->has_flight)
        return;
    svg_rect(out, x, baseline - 6, 18, 4, 2, SVG_WARM);
    svg_text(out, x + 24, baseline, 12, "start", SVG_FAINT, "jetpack on");
    svg_rect(out, x + 116, baseline - 5, 18, 2, 1, SVG_COOL);
    svg_text(out, x + 140, baseline, 12, "start", SVG_FAINT, "off");
}

void picture_draw_svg(const picture *self, writer *out)
{
    size_t columns = self->course->columns;
    int strips = (int)(columns + STRIP_COLUMNS - 1) / STRIP_COLUMNS;
    int field_width = (strips > 1 ? STRIP_COLUMNS : (int)columns) * CELL;
    int width = self->has_wall ? WALL_MIN_WIDTH : MIN_WIDTH;
    if (width < field_width + 2 * MARGIN)
        width = field_width + 2 * MARGIN;

    svg_begin(out, width, HEADER + strips * STRIP_HEIGHT, "A Jetpack field");
    draw_header(self, out, width);
    strip part = {.left = (width - field_width) / 2, .top = HEADER};
    for (; part.first < columns; part.first = part.end, part.top += STRIP_HEIGHT) {
        part.end = columns - part.first < STRIP_COLUMNS ? columns : part.first + STRIP_COLUMNS;
        draw_strip(self, out, &part);
    }
    svg_end(out);
}

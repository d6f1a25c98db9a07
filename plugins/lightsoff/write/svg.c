#include "common/svg.h"

#include "write/picture.h"

/* In pixels. Boards stand one below the other, each with rulers, a caption and a legend. */
enum {
    MARGIN = 20,
    RULER = 20,
    FOOTER = 70,
    MIN_WIDTH = 340,
    WIDEST_BOARD = 720, /* unless cells would be smaller than MIN_PITCH */
    MIN_PITCH = 20,
    MAX_PITCH = 52,
    NUMBER_ALL_PITCH = 24, /* below it, rulers number every fifth line */
    SMALL_TEXT = 12,
    CAPTION_TEXT = 15,
    KEY = 16, /* a cell in the legend */
};

/* The distance from one cell to the next. It is even, so that a cell has a centre. */
static int pitch_of(const board *lights)
{
    uint32_t side = lights->rows > lights->columns ? lights->rows : lights->columns;
    int pitch = WIDEST_BOARD / (int)side & ~1;
    return pitch < MIN_PITCH ? MIN_PITCH : pitch > MAX_PITCH ? MAX_PITCH : pitch;
}

static int height_of(const board *lights)
{
    return RULER + pitch_of(lights) * (int)lights->rows + FOOTER;
}

static int card_width(const puzzle *task)
{
    int width = MIN_WIDTH;
    board lights = task->first;
    for (size_t i = 1;; i++, lights = board_list_next(&lights)) {
        int needed = 2 * (MARGIN + RULER) + pitch_of(&lights) * (int)lights.columns;
        width = needed > width ? needed : width;
        if (i == task->count)
            return width;
    }
}

int svg_open(writer *out, const puzzle *task)
{
    board lights = task->first;
    int height = MARGIN + height_of(&lights);
    for (size_t i = 1; i < task->count; i++) {
        lights = board_list_next(&lights);
        height += height_of(&lights);
    }
    svg_begin(out, card_width(task), height, "Lights Off");
    return MARGIN;
}

static void draw_light(writer *out, int x, int y, int pitch, int state, int states)
{
    int gap = pitch / 20 + 1, side = pitch - 2 * gap;
    svg_rect(out, x + gap, y + gap, side, side, pitch / 6,
             state == states - 1 ? SVG_WARM : SVG_PANEL);
    if (state > 0 && state < states - 1)
        writer_print(out,
                     "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" rx=\"%d\" "
                     "fill=\"" SVG_WARM "\" opacity=\"0.%02d\"/>\n",
                     x + gap, y + gap, side, side, pitch / 6, 100 * state / (states - 1));
}

/* A disc with a dark rim, which shows on lit and unlit cells alike. */
static void draw_mark(writer *out, const picture *shown, int x, int y, int radius)
{
    svg_circle(out, x, y, radius + radius / 5 + 1, SVG_CARD);
    svg_circle(out, x, y, radius, picture_shows_proof(shown) ? SVG_ALERT : SVG_COOL);
}

static void draw_cell(writer *out, const picture *shown, uint32_t row, uint32_t column, int x,
                      int y)
{
    int pitch = pitch_of(shown->lights), half = pitch / 2, states = shown->task->rules.states;
    int state = board_at(shown->lights, row, column), mark = picture_mark(shown, row, column);
    if (state == BOARD_HOLE)
        return;
    draw_light(out, x, y, pitch, state, states);
    if (mark)
        draw_mark(out, shown, x + half, y + half, pitch / 5);
    if (states == 2)
        return;
    if (mark)
        svg_text(out, x + half, y + half + pitch / 9, pitch * 3 / 10, "middle", SVG_CARD, "%d",
                 mark);
    svg_text(out, x + pitch / 5, y + pitch * 3 / 10, pitch / 4, "middle",
             2 * state >= states ? SVG_CARD : SVG_INK, "%d", state);
}

static void draw_rulers(writer *out, const board *lights, int left, int top)
{
    int pitch = pitch_of(lights), step = pitch >= NUMBER_ALL_PITCH ? 1 : 5;
    for (int column = step; column <= (int)lights->columns; column += step)
        svg_text(out, left + column * pitch - pitch / 2, top - 6, SMALL_TEXT, "middle", SVG_FAINT,
                 "%d", column);
    for (int row = step; row <= (int)lights->rows; row += step)
        svg_text(out, left - 6, top + row * pitch - pitch / 2 + 4, SMALL_TEXT, "end", SVG_FAINT,
                 "%d", row);
}

static void draw_footer(writer *out, const picture *shown, int centre, int top)
{
    char caption[PICTURE_CAPTION_SIZE];
    picture_caption(shown, caption);
    svg_text(out, centre, top + 26, CAPTION_TEXT, "middle", SVG_INK, "%s", caption);
    if (!shown->found)
        return;

    const char *legend = picture_legend(shown);
    int baseline = top + 50, first_key = 4 * KEY;
    int x = centre - (first_key + KEY + (int)strlen(legend) * SMALL_TEXT / 2) / 2 - 4;
    draw_light(out, x, baseline - 12, KEY, 1, 2);
    svg_text(out, x + KEY + 4, baseline, SMALL_TEXT, "start", SVG_FAINT, "lit");
    x += first_key - KEY / 2;
    draw_mark(out, shown, x + KEY / 2, baseline - 4, KEY / 3);
    svg_text(out, x + KEY + 4, baseline, SMALL_TEXT, "start", SVG_FAINT, "%s", legend);
}

int svg_draw(writer *out, const picture *shown, int top)
{
    const board *lights = shown->lights;
    int pitch = pitch_of(lights), centre = card_width(shown->task) / 2;
    int left = centre - pitch * (int)lights->columns / 2, first_row = top + RULER;
    draw_rulers(out, lights, left, first_row);
    for (uint32_t row = 0; row < lights->rows; row++) {
        for (uint32_t column = 0; column < lights->columns; column++)
            draw_cell(out, shown, row, column, left + (int)column * pitch,
                      first_row + (int)row * pitch);
    }
    draw_footer(out, shown, centre, first_row + (int)lights->rows * pitch);
    return top + height_of(lights);
}

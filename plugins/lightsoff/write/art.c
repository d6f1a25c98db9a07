#include "common/art.h"

#include "write/picture.h"

#define MARGIN "   " /* as wide as a row's number and a space */

/* A light is three columns wide, and in brackets if it is marked. A digit is four: the state, and
 * then +N for presses or *N for a weight. */
static int cell_width(const picture *shown)
{
    return shown->task->rules.states == 2 ? 3 : 4;
}

static void draw_cell(writer *out, const picture *shown, uint32_t row, uint32_t column)
{
    uint8_t state = board_at(shown->lights, row, column), mark = picture_mark(shown, row, column);
    bool proof = picture_shows_proof(shown);
    if (state == BOARD_HOLE) {
        art_repeat(out, " ", (size_t)cell_width(shown));
    } else if (shown->task->rules.states == 2) {
        const char *brackets = !mark ? "  " : proof ? "()" : "[]";
        writer_print(out, "%c%s%c", brackets[0], state ? "●" : "·", brackets[1]);
    } else if (mark) {
        writer_print(out, " %d%c%d", state, proof ? '*' : '+', mark);
    } else {
        writer_print(out, " %d  ", state);
    }
}

static void draw_caption(writer *out, const picture *shown)
{
    char caption[PICTURE_CAPTION_SIZE];
    picture_caption(shown, caption);
    writer_print(out, MARGIN "%s\n", caption);
    if (!shown->found)
        return;
    bool proof = picture_shows_proof(shown);
    if (shown->task->rules.states == 2)
        writer_text(out, proof ? MARGIN "● lit  ( )" : MARGIN "● lit  [ ]");
    else
        writer_text(out, proof ? MARGIN "*N" : MARGIN "+N");
    writer_print(out, " %s\n", picture_legend(shown));
}

void art_draw(writer *out, const picture *shown)
{
    const board *lights = shown->lights;
    size_t width = (size_t)cell_width(shown) * lights->columns;
    writer_text(out, shown->index ? "\n" MARGIN : MARGIN);
    for (uint32_t column = 0; column < lights->columns; column++)
        writer_print(out, "%*u", column ? cell_width(shown) : 3, column + 1);
    writer_text(out, "\n" MARGIN);
    art_top(out, width);
    for (uint32_t row = 0; row < lights->rows; row++) {
        writer_print(out, "%2u " ART_ROW_START, row + 1);
        for (uint32_t column = 0; column < lights->columns; column++)
            draw_cell(out, shown, row, column);
        writer_text(out, ART_ROW_END);
    }
    writer_text(out, MARGIN);
    art_bottom(out, width);
    draw_caption(out, shown);
}

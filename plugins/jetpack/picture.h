/* A field and its flight as a picture. A wide field is drawn as strips, one below the other. */
#pragma once

#include "common/writer.h"
#include "jetpack/field.h"

enum { PICTURE_MAX_COLUMNS = 2000 };

typedef struct {
    const field *course;
    char caption[100];

    bool has_flight;
    uint8_t heights[PICTURE_MAX_COLUMNS];
    bool powered[PICTURE_MAX_COLUMNS]; /* the move out of each column */

    /* Without a flight: the cells that can be reached, and the column where that ends. */
    bool has_wall;
    uint16_t reached[PICTURE_MAX_COLUMNS];
    size_t wall;
} picture;

/* With no route, it shows the bare field. */
void picture_compose(picture *self, const field *course, const flight *route);

void picture_draw_art(const picture *self, writer *out);
void picture_draw_svg(const picture *self, writer *out);

/* Whether the ruler numbers a column. */
static inline bool picture_labels(size_t column)
{
    return column == 0 || column % 5 == 4;
}

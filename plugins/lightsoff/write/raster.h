/* Writes every cell of a board without holes: as rows of digits, or as a netpbm P4 file. */
#pragma once

#include "board.h"
#include "common/writer.h"

static inline size_t raster_text_size(const board *cells)
{
    return cells->rows * ((size_t)cells->columns + 1);
}

void raster_write_text(writer *out, const board *cells);

size_t raster_pbm_size(const board *cells);

/* Where raster_write_pbm will put the cells of a board of this size, with a bitmap's padding after
 * them. Cells that are already there are not copied. */
uint8_t *raster_pbm_room(writer *out, const board *shape);

void raster_write_pbm(writer *out, const board *cells);

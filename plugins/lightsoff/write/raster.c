#include "write/raster.h"

#include "packing.h"

enum { MAX_HEADER_SIZE = 2 * NUMBER_ROOM + 5 };

void raster_write_text(writer *out, const board *cells)
{
    char *at = writer_room(out, raster_text_size(cells) + PACKING_SLACK);
    cpu_level level = cpu_best();
    const uint8_t *row = cells->cells;
    for (uint32_t i = 0; i < cells->rows; i++, row += board_stride(cells)) {
        if (cells->packed)
            packing_write(level, row, cells->columns, at);
        else
            for (uint32_t column = 0; column < cells->columns; column++)
                at[column] = (char)('0' + row[column]);
        at += cells->columns;
        *at++ = '\n';
    }
    out->at = at;
}

static size_t make_header(char header[MAX_HEADER_SIZE], const board *shape)
{
    char *at = put_number(stpcpy(header, "P4\n"), shape->columns);
    *at++ = ' ';
    at = put_number(at, shape->rows);
    *at++ = '\n';
    return (size_t)(at - header);
}

size_t raster_pbm_size(const board *cells)
{
    char header[MAX_HEADER_SIZE];
    return make_header(header, cells) + bitmap_size(cells->rows, cells->columns);
}

uint8_t *raster_pbm_room(writer *out, const board *shape)
{
    char header[MAX_HEADER_SIZE];
    char *room = writer_room(out, raster_pbm_size(shape) + BITMAP_PADDING);
    return mempcpy(room, header, make_header(header, shape));
}

void raster_write_pbm(writer *out, const board *cells)
{
    uint8_t *bits = raster_pbm_room(out, cells);
    if (bits != cells->cells)
        board_pack(cells, bits);
    out->at += raster_pbm_size(cells);
}

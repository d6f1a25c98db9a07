#include "transpose.h"

#include <endian.h>
#include <string.h>

/* In every square of 2 * side bits a side, exchanges the two quarters off the diagonal. */
static inline void exchange_quarters(uint64_t square[64], int side, uint64_t low_halves)
{
    for (int first = 0; first < 64; first += 2 * side) {
        for (int i = first; i < first + side; i++) {
            uint64_t difference = (square[i] >> side ^ square[i + side]) & low_halves;
            square[i] ^= difference << side;
            square[i + side] ^= difference;
        }
    }
}

void transpose_square(uint64_t square[64])
{
    exchange_quarters(square, 32, 0x00000000ffffffff);
    exchange_quarters(square, 16, 0x0000ffff0000ffff);
    exchange_quarters(square, 8, 0x00ff00ff00ff00ff);
    exchange_quarters(square, 4, 0x0f0f0f0f0f0f0f0f);
    exchange_quarters(square, 2, 0x3333333333333333);
    exchange_quarters(square, 1, 0x5555555555555555);
}

/* Bitmaps count their bits from the top, so the square is filled and emptied from its end. */
static void transpose_part(const bitmap *source, uint32_t top, uint32_t left, uint8_t *result)
{
    const size_t from_stride = bitmap_stride(source->columns);
    const size_t to_stride = bitmap_stride(source->rows);
    uint64_t square[64] = {0};
    for (uint32_t i = 0; i < 64 && top + i < source->rows; i++) {
        uint64_t raster;
        memcpy(&raster, source->bits + (top + i) * from_stride + left / 8, sizeof raster);
        square[63 - i] = be64toh(raster);
    }
    transpose_square(square);

    const size_t room = to_stride - top / 8;
    for (uint32_t i = 0; i < 64 && left + i < source->columns; i++) {
        const uint64_t raster = htobe64(square[63 - i]);
        uint8_t *to = result + (left + i) * to_stride + top / 8;
        if (room >= sizeof raster)
            memcpy(to, &raster, sizeof raster);
        else
            memcpy(to, &raster, room);
    }
}

void transpose_bitmap(const bitmap *source, uint8_t *result)
{
    /* Strips of one cache line keep both the reads and the writes in the cache. */
    enum { STRIP = 512 };
    for (uint32_t strip = 0; strip < source->columns; strip += STRIP)
        for (uint32_t top = 0; top < source->rows; top += 64)
            for (uint32_t left = strip; left < strip + STRIP && left < source->columns; left += 64)
                transpose_part(source, top, left, result);
}

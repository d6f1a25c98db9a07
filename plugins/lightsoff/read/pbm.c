#include "read/pbm.h"

#include <stdlib.h>

#include "common/try.h"
#include "packing.h"

static bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static const char *skip_comment(const char *at)
{
    return *at == '#' ? at + strcspn(at, "\r\n") : at;
}

static const char *skip_filler(const char *at)
{
    while (is_space(*at) || *at == '#')
        at = *at == '#' ? skip_comment(at) : at + 1;
    return at;
}

static puzzled_outcome read_side(text *source, const char *name, uint64_t *side)
{
    const char *start = skip_filler(source->at);
    char *end = NULL;
    *side = text_is_digit(*start) ? strtoull(start, &end, 10) : 0;
    if (*side == 0)
        return text_expected(source, start, "the bitmap's %s, from 1 up", name);
    source->at = skip_comment(end);
    if (!is_space(*source->at))
        return text_expected(source, source->at, "white space after the bitmap's %s", name);
    return PUZZLED_OK;
}

/* Any byte may be cells, so one too many is as sure a sign of damage as one too few. */
static puzzled_outcome read_raw(const text *source, board *found)
{
    const char *raster = source->at + 1;
    size_t size = (size_t)(source->end - raster);
    if (size != board_size(found))
        return text_fail(source, PUZZLED_INVALID_INPUT, raster,
                         "found %zu bytes of cells, expected %zu for a P4 bitmap that is %u wide "
                         "and %u high",
                         size, board_size(found), found->columns, found->rows);
    found->cells = (const uint8_t *)raster;
    return PUZZLED_OK;
}

/* Line ends mean nothing in a P1, so a row is simply the next digits. */
static puzzled_outcome gather_row(text *source, const board *shape, uint32_t row, char *digits)
{
    const char *at = source->at;
    for (uint32_t column = 0; column < shape->columns; column++) {
        at = skip_filler(at);
        if ((*at | 1) != '1')
            return text_expected(source, at, "0 or 1 for row %u, column %u", row + 1, column + 1);
        digits[column] = *at++;
    }
    source->at = at;
    return PUZZLED_OK;
}

static puzzled_outcome read_digits(text *source, board_list *boards, scratch *buffer, board *found)
{
    size_t place = boards->size;
    cpu_level level = cpu_best();
    char *digits = scratch_reserve(buffer, found->columns + PACKING_SLACK);
    board_list_begin(boards);
    for (uint32_t row = 0; row < found->rows; row++) {
        if (text_should_stop(source, source->at))
            return PUZZLED_STOPPED;
        uint8_t *bits = board_list_room(boards, board_stride(found));
        if (!bits || !digits)
            return PUZZLED_OUT_OF_MEMORY;
        TRY(gather_row(source, found, row, digits));
        packing_read(level, digits, found->columns, '0', '1', bits);
        boards->size += board_stride(found);
    }
    const char *rest = skip_filler(source->at);
    if (rest < source->end)
        return text_expected(source, rest, "nothing after a bitmap that is %u wide and %u high",
                             found->columns, found->rows);
    board_list_finish(boards, place, found);
    *found = board_list_at(boards, place);
    return PUZZLED_OK;
}

puzzled_outcome pbm_read(text *source, bool variant, board_list *boards, scratch *row, board *found)
{
    const char *magic = text_skip_space(source->at);
    if (magic[0] != 'P' || (magic[1] != '1' && magic[1] != '4'))
        return text_expected(source, magic + (*magic == 'P'),
                             "P1 or P4, which start a black and white netpbm file");
    uint64_t rows, columns;
    source->at = magic + 2;
    const char *size = skip_filler(source->at);
    TRY(read_side(source, "width", &columns));
    TRY(read_side(source, "height", &rows));
    const char *limit = board_limit(rows, columns, variant);
    if (limit)
        return text_fail(source, PUZZLED_TOO_LARGE, size, BOARD_TOO_LARGE, rows, columns, limit);

    *found = (board){(uint32_t)rows, (uint32_t)columns, true};
    return magic[1] == '4' ? read_raw(source, found) : read_digits(source, boards, row, found);
}

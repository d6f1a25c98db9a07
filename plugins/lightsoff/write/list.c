#include "write/list.h"

#include "write/walk.h"

enum { MIN_LINE_SIZE = 4, ROW_ROOM = 8 };

static size_t count_digits(uint64_t number)
{
    size_t digits = 1;
    for (uint64_t power = 10; power <= number; power *= 10)
        digits++;
    return digits;
}

/* Counts the bytes until they pass `room`. */
static size_t measure(const board *presses, uint64_t steps, size_t room)
{
    if (steps * MIN_LINE_SIZE > room)
        return steps * MIN_LINE_SIZE;
    size_t size = 0;
    for (uint32_t row = 0; row < presses->rows && size <= room; row++) {
        size_t besides_column = count_digits(row + 1) + 2;
        walk along = {presses, row};
        for (uint32_t column; walk_next(&along, &column);)
            size += besides_column + count_digits(column + 1);
    }
    return size;
}

static char *put_row(char *at, board presses, uint32_t row)
{
    char prefix[NUMBER_ROOM + 1];
    char *end = put_number(prefix, row + 1);
    *end++ = ' ';
    walk along = {&presses, row};
    for (uint32_t column; walk_next(&along, &column);) {
        memcpy(at, prefix, ROW_ROOM);
        at = put_number(at + (end - prefix), column + 1);
        *at++ = '\n';
    }
    return at;
}

size_t list_write(writer *out, const board *presses, uint64_t steps, bool has_count, size_t room)
{
    size_t longest_line = count_digits(presses->rows) + count_digits(presses->columns) + 2;
    size_t size = NUMBER_ROOM + steps * longest_line;
    if (size > room)
        size = measure(presses, steps, room) + (has_count ? count_digits(steps) + 1 : 0);
    if (size > room)
        return size;

    char *start = writer_room(out, size + NUMBER_ROOM);
    char *at = start;
    if (has_count) {
        at = put_number(at, steps);
        *at++ = '\n';
    }
    for (uint32_t row = 0; row < presses->rows; row++)
        at = put_row(at, *presses, row);
    out->at = at;
    return (size_t)(at - start);
}

/* An order is one job as a worker gets it: a flat record that memcpy can move. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum { ORDER_SOLVE, ORDER_CHECK, ORDER_GENERATE } order_call;

enum { ORDER_MAX_OPTIONS = 256, ORDER_MAX_STRINGS = 64 * 1024 };

/* What an order is made from. A NULL string is an empty one. */
typedef struct order_parts {
    order_call call;
    bool want_progress;
    uint64_t seed;
    const char *format, *output_format, *answer_format;
    const char *const *options; /* key, value, key, value, ... */
    size_t option_count;        /* of pairs */
    const void *puzzle, *answer;
    size_t puzzle_size, answer_size;
} order_parts;

typedef struct order {
    uint64_t size; /* of the whole record; a multiple of 8 */
    uint64_t seed;
    uint64_t puzzle_size, answer_size;
    uint32_t strings_size;
    uint16_t option_count;
    uint8_t call;
    bool want_progress;
    /* The format, the output format, the answer format, and each option's key and value, as C
     * strings. Then the puzzle and the answer, each with the padding that plugin.h promises. */
    char strings[];
} order;

size_t order_strings_size(const order_parts *parts);
size_t order_size(const order_parts *parts);

/* `self` has room for order_size(parts) bytes. */
void order_write(order *self, const order_parts *parts);

const char *order_puzzle(const order *self);
const char *order_answer(const order *self);

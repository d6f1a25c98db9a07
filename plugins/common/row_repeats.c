/* The quick way along a row, for cells that are spelled as earlier ones were. */
#include <sys/param.h>

#include "common/row.h"
#include "common/word.h"

/* Takes cells whose spellings have one size and differ in at most one byte, a block at a time.
 * Compilers vectorise it where the size is a constant 1 or 2. */
static inline size_t take_blocks(const char *restrict at, size_t size, const uint64_t words[2],
                                 bool has_lit, size_t most, char *restrict values)
{
    enum { BLOCK = 256, CACHE_LINE = 64, AHEAD = 1 << 15 }; /* in bytes: about the next row */
    size_t key = words[0] == words[1] ? 0 : (size_t)__builtin_ctzll(words[0] ^ words[1]) / 8;
    const uint64_t word = words[0], mask = word_first_bytes(size) & ~(0xFFULL << 8 * key);
    const char keys[] = {(char)(word >> 8 * key), (char)(words[1] >> 8 * key)};
    size_t count = 0;
    while ((size > 2 || key == 0) && !((word ^ words[1]) & mask) && count < most) {
        size_t end = MIN(most, count + (count ? BLOCK : BLOCK / 8));
        for (size_t i = count * size; i < end * size; i += CACHE_LINE)
            __builtin_prefetch(at + i + AHEAD);
        uint64_t gaps = 0;
        uint8_t strays = 0;
#pragma GCC unroll 4
        for (size_t i = count; size > 2 && i < end; i++) {
            uint64_t cell = word_load(at + i * size);
            values[i] = (char)(cell >> 8 * key);
            gaps |= cell ^ word;
        }
        for (size_t i = count; i < end; i++) {
            char cell = *(size > 2 ? values + i : at + i * size);
            strays |= size == 2 ? at[2 * i + 1] ^ (char)(word >> 8) : 0;
            strays |= (cell != keys[0]) & (cell != keys[1]);
            values[i] = (char)((cell == keys[1]) & has_lit);
        }
        if (strays || gaps & mask)
            break;
        count = end;
    }
    return count;
}

size_t row_take_repeats(cutter *self, const text_line spellings[2], size_t most, char *values)
{
    const char *at = self->at;
    const bool has_lit = spellings[1].start;
    const text_line known[] = {spellings[!spellings[0].start], spellings[has_lit]};
    const size_t sizes[] = {text_line_size(known[0]), text_line_size(known[1])};
    const uint64_t masks[] = {word_first_bytes(sizes[0]), word_first_bytes(sizes[1])};
    const uint64_t words[] = {word_load(known[0].start) & masks[0],
                              word_load(known[1].start) & masks[1]};
    /* One spelling may begin with the other, so the longer is tried first. */
    const int longer = sizes[1] >= sizes[0];
    most = MIN(most, (size_t)(self->end - at) / sizes[longer]);
    size_t size = sizes[0], count = 0;
    if (size == sizes[1] && size <= sizeof *words)
        count = size == 1   ? take_blocks(at, 1, words, has_lit, most, values)
                : size == 2 ? take_blocks(at, 2, words, has_lit, most, values)
                            : take_blocks(at, size, words, has_lit, most, values);
    for (at += count * size; count < most; count++, at += size) {
        uint64_t word = word_load(at);
        int value = longer ^ ((word & masks[longer]) != words[longer]);
        size = sizes[value];
        if ((word & masks[value]) != words[value] ||
            (size > sizeof word && memcmp(at, known[value].start, size) != 0))
            break;
        values[count] = (char)(value & has_lit);
    }
    /* The last may go on, as an emoji does with a modifier, so it is left to row_next. */
    self->at = count ? at - sizes[(int)values[--count]] : at;
    return count;
}

#include "kernels.h"

#include <endian.h>

#define TARGET

typedef uint64_t words __attribute__((vector_size(16)));
typedef int16_t shorts __attribute__((vector_size(16)));
typedef uint8_t bytes __attribute__((vector_size(16)));

static inline words swap_big_endian(words v)
{
    return (words){be64toh(v[0]), be64toh(v[1])};
}

/* Of each word. The sum must fit a byte. */
static inline words sum_bytes(bytes v)
{
    words sum = (words)v;
    sum += sum >> 32;
    sum += sum >> 16;
    sum += sum >> 8;
    return sum & 0xff;
}

/* Of each word. */
static inline words count_bits(words v)
{
    v -= v >> 1 & 0x5555555555555555;
    v = (v & 0x3333333333333333) + (v >> 2 & 0x3333333333333333);
    return sum_bytes((bytes)((v + (v >> 4)) & 0x0f0f0f0f0f0f0f0f));
}

static inline bytes min_bytes(bytes a, bytes b)
{
    return a ^ ((a ^ b) & (bytes)(b < a));
}

static inline shorts max_shorts(shorts a, shorts b)
{
    return a ^ ((a ^ b) & (b > a));
}

static inline shorts abs_shorts(shorts v)
{
    return max_shorts(v, -v);
}

/* Bit i says whether a[i] > b[i]. */
static inline uint32_t mark_greater(shorts a, shorts b)
{
    const shorts bits = (a > b) & (shorts){1, 2, 4, 8, 16, 32, 64, 128};
    const words sums = sum_bytes((bytes)bits);
    return (uint32_t)(sums[0] + sums[1]);
}

/* In any word. */
static inline bool has_top_bit(words v)
{
    return (v[0] | v[1]) >> 63;
}

#include "kernels_search.h"

const kernels kernels_portable = {ALL_KERNELS};

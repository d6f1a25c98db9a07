#include "kernels.h"

#if CPU_X86
#include <immintrin.h>

#define TARGET CPU_TARGET_AVX512

typedef uint64_t words __attribute__((vector_size(64)));
typedef int16_t shorts __attribute__((vector_size(64)));
typedef uint8_t bytes __attribute__((vector_size(64)));

TARGET static inline words swap_big_endian(words v)
{
    const __m128i order = _mm_setr_epi8(7, 6, 5, 4, 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8);
    return (words)_mm512_shuffle_epi8((__m512i)v, _mm512_broadcast_i32x4(order));
}

TARGET static inline words sum_bytes(bytes v)
{
    return (words)_mm512_sad_epu8((__m512i)v, _mm512_setzero_si512());
}

TARGET static inline words count_bits(words v)
{
    return (words)_mm512_popcnt_epi64((__m512i)v);
}

TARGET static inline bytes min_bytes(bytes a, bytes b)
{
    return (bytes)_mm512_min_epu8((__m512i)a, (__m512i)b);
}

TARGET static inline shorts max_shorts(shorts a, shorts b)
{
    return (shorts)_mm512_max_epi16((__m512i)a, (__m512i)b);
}

TARGET static inline shorts abs_shorts(shorts v)
{
    return (shorts)_mm512_abs_epi16((__m512i)v);
}

TARGET static inline uint32_t mark_greater(shorts a, shorts b)
{
    return _mm512_cmpgt_epi16_mask((__m512i)a, (__m512i)b);
}

TARGET static inline bool has_top_bit(words v)
{
    return _mm512_movepi64_mask((__m512i)v);
}

#include "kernels_search.h"

const kernels kernels_avx512 = {ALL_KERNELS};
#endif

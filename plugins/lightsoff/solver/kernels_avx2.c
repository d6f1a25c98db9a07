#include "kernels.h"

#if CPU_X86
#include <immintrin.h>

#define TARGET CPU_TARGET_AVX2

typedef uint64_t words __attribute__((vector_size(32)));
typedef int16_t shorts __attribute__((vector_size(32)));
typedef uint8_t bytes __attribute__((vector_size(32)));

TARGET static inline words swap_big_endian(words v)
{
    const __m128i order = _mm_setr_epi8(7, 6, 5, 4, 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8);
    return (words)_mm256_shuffle_epi8((__m256i)v, _mm256_broadcastsi128_si256(order));
}

TARGET static inline words sum_bytes(bytes v)
{
    return (words)_mm256_sad_epu8((__m256i)v, _mm256_setzero_si256());
}

TARGET static inline bytes count_low_nibbles(words v)
{
    const __m128i counts = _mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4);
    return (bytes)_mm256_shuffle_epi8(_mm256_broadcastsi128_si256(counts),
                                      (__m256i)((bytes)v & 15));
}

TARGET static inline words count_bits(words v)
{
    return sum_bytes(count_low_nibbles(v) + count_low_nibbles(v >> 4));
}

TARGET static inline bytes min_bytes(bytes a, bytes b)
{
    return (bytes)_mm256_min_epu8((__m256i)a, (__m256i)b);
}

TARGET static inline shorts max_shorts(shorts a, shorts b)
{
    return (shorts)_mm256_max_epi16((__m256i)a, (__m256i)b);
}

TARGET static inline shorts abs_shorts(shorts v)
{
    return (shorts)_mm256_abs_epi16((__m256i)v);
}

TARGET static inline uint32_t mark_greater(shorts a, shorts b)
{
    const __m256i greater = (__m256i)(a > b);
    return (uint32_t)_mm_movemask_epi8(
        _mm_packs_epi16(_mm256_castsi256_si128(greater), _mm256_extracti128_si256(greater, 1)));
}

TARGET static inline bool has_top_bit(words v)
{
    return _mm256_movemask_pd((__m256d)v);
}

#include "kernels_search.h"

const kernels kernels_avx2 = {ALL_KERNELS};
#endif

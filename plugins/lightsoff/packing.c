#include "packing.h"

#include <string.h>

#include "common/word.h"

#define EACH_BYTE 0x0101010101010101U
#define EACH_PAIR 0x0001000100010001U
/* A product with this moves the low bit of byte i to bit 63 - i, and bit 7 - i to the top of
 * byte i. No two terms of either product meet, so nothing carries. */
#define MIRROR 0x8040201008040201U

static inline bool read_portable(const char *chars, size_t count, char off, char lit, uint8_t *bits)
{
    uint8_t difference = (uint8_t)(off ^ lit);
    int telling_bit = __builtin_ctz(difference);
    uint64_t strays = 0;
    for (size_t i = 0; i < count; i += 8) {
        uint64_t word =
            (word_load(chars + i) ^ (uint8_t)off * EACH_BYTE) & word_first_bytes(count - i);
        uint64_t ones = word >> telling_bit & EACH_BYTE;
        strays |= word ^ ones * difference;
        bits[i / 8] = (uint8_t)(ones * MIRROR >> 56);
    }
    return strays == 0;
}

static void write_portable(const uint8_t *bits, size_t count, char *chars)
{
    for (size_t i = 0; i < count; i += 8)
        word_save(chars + i, (bits[i / 8] * MIRROR >> 7 & EACH_BYTE) | '0' * EACH_BYTE);
}

#if CPU_X86
#include <immintrin.h>

enum { BLOCK = 32, AHEAD = 8192 /* bytes, so that the next row is at hand */ };

/* These two take a whole number of blocks. */

CPU_TARGET_AVX2 static bool read_avx2(const char *chars, size_t count, char off, char lit,
                                      uint8_t *bits)
{
    const __m256i reverse =
        _mm256_broadcastsi128_si256(_mm_set_epi64x(0x08090A0B0C0D0E0F, 0x0001020304050607));
    __m256i known = _mm256_set1_epi8(-1);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i += BLOCK) {
        __builtin_prefetch(chars + i + AHEAD);
        __m256i block = _mm256_shuffle_epi8(_mm256_loadu_si256((const void *)(chars + i)), reverse);
        __m256i is_lit = _mm256_cmpeq_epi8(block, _mm256_set1_epi8(lit));
        known &= is_lit | _mm256_cmpeq_epi8(block, _mm256_set1_epi8(off));
        int word = _mm256_movemask_epi8(is_lit);
        memcpy(bits + i / 8, &word, sizeof word);
    }
    return _mm256_movemask_epi8(known) == -1;
}

CPU_TARGET_AVX2 static void write_avx2(const uint8_t *bits, size_t count, char *chars)
{
    const __m256i spread = _mm256_setr_epi64x(0, EACH_BYTE, 2 * EACH_BYTE, 3 * EACH_BYTE);
    const __m256i own_bit = _mm256_set1_epi64x(0x0102040810204080);
    for (size_t i = 0; i < count; i += BLOCK) {
        int word;
        memcpy(&word, bits + i / 8, sizeof word);
        __m256i bytes = _mm256_shuffle_epi8(_mm256_set1_epi32(word), spread);
        __m256i is_lit = _mm256_cmpeq_epi8(bytes & own_bit, own_bit);
        _mm256_storeu_si256((void *)(chars + i), _mm256_sub_epi8(_mm256_set1_epi8('0'), is_lit));
    }
}
#endif

bool packing_read(cpu_level level, const char *chars, size_t count, char off, char lit,
                  uint8_t *bits)
{
    size_t done = 0;
#if CPU_X86
    done = level >= CPU_AVX2 ? count - count % BLOCK : 0;
    if (done && !read_avx2(chars, done, off, lit, bits))
        return false;
#endif
    (void)level;
    return read_portable(chars + done, count - done, off, lit, bits + done / 8);
}

size_t packing_read_lines(cpu_level level, const char *chars, size_t rows, size_t columns, char off,
                          char lit, uint8_t *bits)
{
    size_t row = 0, stride = (columns + 7) / 8;
    /* In this loop the compiler knows that a row is one word, and keeps its masks in registers. */
    while (columns - 1 < 8 && row < rows && chars[columns] == '\n' &&
           read_portable(chars, columns, off, lit, bits + row)) {
        chars += columns + 1;
        row++;
    }
    while (columns > 8 && row < rows && chars[columns] == '\n' &&
           packing_read(level, chars, columns, off, lit, bits + row * stride)) {
        chars += columns + 1;
        row++;
    }
    return row;
}

void packing_write(cpu_level level, const uint8_t *bits, size_t count, char *chars)
{
    size_t done = 0;
#if CPU_X86
    done = level >= CPU_AVX2 ? count - count % BLOCK : 0;
    if (done)
        write_avx2(bits, done, chars);
#endif
    (void)level;
    write_portable(bits + done / 8, count - done, chars + done);
}

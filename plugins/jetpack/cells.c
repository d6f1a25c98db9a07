#include "jetpack/cells.h"

#include <string.h>

enum { LANES = 32 };

/* Packs up to LANES columns. The inner loop has a fixed length, so that compilers vectorise it. */
static unsigned pack_block(const char *const rows[FIELD_ROWS], size_t first, size_t count,
                           uint16_t *open)
{
    uint16_t masks[LANES] = {0};
    uint8_t symbols = 0;
    for (int row = 0; row < FIELD_ROWS; row++) {
        char cells[LANES];
        memset(cells, '.', LANES);
        memcpy(cells, rows[row] + first, count);
        for (int i = 0; i < LANES; i++) {
            masks[i] = (uint16_t)(masks[i] << 1 | (cells[i] == '.'));
            symbols |= cell_symbol(cells[i]);
        }
    }
    memcpy(open + first, masks, count * sizeof *open);
    return symbols;
}

static unsigned pack_portable(const char *const rows[FIELD_ROWS], size_t first, size_t end,
                              uint16_t *open)
{
    unsigned symbols = 0;
    for (; first < end; first += LANES)
        symbols |= pack_block(rows, first, end - first < LANES ? end - first : LANES, open);
    return symbols;
}

#if CPU_X86
#include <immintrin.h>

enum { HIGH_BYTE_ROWS = FIELD_ROWS - 8 };

/* `columns` is a multiple of LANES. */
CPU_TARGET_AVX2 static unsigned pack_avx2(const char *const rows[FIELD_ROWS], size_t columns,
                                          uint16_t *open)
{
    __m256i any_x = _mm256_setzero_si256(), any_hash = any_x, all_known = _mm256_set1_epi8(-1);
    for (size_t column = 0; column < columns; column += LANES) {
        __m256i low = _mm256_setzero_si256(), high = low;
#pragma GCC unroll 10
        for (int row = 0; row < FIELD_ROWS; row++) {
            __m256i cells = _mm256_loadu_si256((const __m256i *)(rows[row] + column));
            __m256i dot = _mm256_cmpeq_epi8(cells, _mm256_set1_epi8('.'));
            __m256i x = _mm256_cmpeq_epi8(cells | _mm256_set1_epi8(0x20), _mm256_set1_epi8('x'));
            __m256i hash = _mm256_cmpeq_epi8(cells, _mm256_set1_epi8('#'));
            any_x |= x;
            any_hash |= hash;
            all_known &= dot | x | hash;
            /* A match is -1, so this shifts in a bit for each free cell. */
            __m256i *half = row < HIGH_BYTE_ROWS ? &high : &low;
            *half = _mm256_sub_epi8(_mm256_add_epi8(*half, *half), dot);
        }
        /* Bytes interleave within each 128-bit half, so the quarters are first put in that order.
         */
        low = _mm256_permute4x64_epi64(low, _MM_SHUFFLE(3, 1, 2, 0));
        high = _mm256_permute4x64_epi64(high, _MM_SHUFFLE(3, 1, 2, 0));
        _mm256_storeu_si256((__m256i *)(open + column), _mm256_unpacklo_epi8(low, high));
        _mm256_storeu_si256((__m256i *)(open + column) + 1, _mm256_unpackhi_epi8(low, high));
    }
    return (_mm256_movemask_epi8(any_x) ? SYMBOL_X : 0) |
           (_mm256_movemask_epi8(any_hash) ? SYMBOL_HASH : 0) |
           (~_mm256_movemask_epi8(all_known) ? SYMBOL_WRONG : 0);
}
#endif

unsigned cells_pack(const char *const rows[FIELD_ROWS], size_t columns, uint16_t *open,
                    cpu_level level)
{
#if CPU_X86
    if (level >= CPU_AVX2) {
        size_t whole = columns - columns % LANES;
        return pack_avx2(rows, whole, open) | pack_portable(rows, whole, columns, open);
    }
#endif
    (void)level;
    return pack_portable(rows, 0, columns, open);
}

bool cells_shift_in(const char *restrict row, size_t columns, char free, char obstacle,
                    uint16_t *restrict open)
{
    uint8_t strays = 0;
    for (size_t i = 0; i < columns; i++)
        strays |= (row[i] != free) & (row[i] != obstacle);
    for (size_t i = 0; !strays && i < columns; i++)
        open[i] = (uint16_t)(open[i] << 1 | (row[i] == free));
    return !strays;
}

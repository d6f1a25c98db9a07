#include "board.h"
#include "common/rng.h"
#include "jobs.h"
#include "packing.h"

enum { MAX_COUNT = 100, ROOM = 2 * MAX_COUNT + PACKING_SLACK };

static void try_row(cpu_level level, const char *pair, uint32_t count, rng *random)
{
    char chars[ROOM], digits[ROOM];
    uint8_t bits[ROOM];
    memset(chars, '?', sizeof chars);
    for (uint32_t i = 0; i < count; i++)
        chars[i] = pair[rng_below(random, 2)];
    cr_assert(packing_read(level, chars, count, pair[0], pair[1], bits));
    packing_write(level, bits, count, digits);
    const board row = {1, count, true, bits};
    for (uint32_t i = 0; i < count; i++) {
        bool lit = chars[i] == pair[1];
        cr_assert(board_at(&row, 0, i) == lit && digits[i] == '0' + lit);
    }

    uint32_t at = rng_below(random, count);
    for (int byte = 0; byte < 256; byte++) {
        chars[at] = (char)byte;
        cr_assert_eq(packing_read(level, chars, count, pair[0], pair[1], bits),
                     byte == pair[0] || byte == pair[1]);
    }
}

Test(packing, every_level_packs_alike_and_notices_any_stray_byte)
{
    static const char *const pairs[] = {"01", "10", ".#", "_X", "\no"};
    rng random = {7};
    for (cpu_level level = CPU_PORTABLE; level <= cpu_best(); level++) {
        for (EACH(pair, pairs)) {
            for (uint32_t count = 1; count <= MAX_COUNT; count++)
                try_row(level, *pair, count, &random);
        }
    }
}

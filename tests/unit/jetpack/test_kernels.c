#include <criterion/criterion.h>
#include <string.h>

#include "jetpack/cells.h"
#include "jetpack/generate.h"
#include "jetpack/sweep.h"
#include "oracle.h"

enum { LONG_FIELD = 12000 };

static void need_vector_kernels(void)
{
    if (cpu_best() == CPU_PORTABLE)
        cr_skip_test("this CPU runs only the portable kernels");
}

Test(kernels, the_portable_packer_knows_its_four_symbols_and_no_others)
{
    for (int byte = 0; byte < 256; byte++) {
        const char *rows[ROWS] = {".", ".", ".", &(char){(char)byte}, ".", ".", ".", ".", ".", "."};
        uint16_t open;
        unsigned symbols = cells_pack(rows, 1, &open, CPU_PORTABLE);
        cr_assert_eq(!(symbols & SYMBOL_WRONG), byte && strchr(".Xx#", byte), "byte %d", byte);
        cr_assert_eq(open, FIELD_ALL_ROWS ^ (byte != '.') << 6);
    }
}

Test(kernels, every_level_packs_as_the_portable_one_does)
{
    need_vector_kernels();
    rng random = {1};
    for (int round = 0; round < 1024; round++) {
        grid sample;
        size_t columns = 1 + rng_below(&random, 140);
        grid_random(&sample, &random, (int)columns, 0.2 * (round >> 8), false);
        sample.rows[rng_below(&random, ROWS)][rng_below(&random, columns)] = (char)round;
        const char *rows[ROWS];
        for (int row = 0; row < ROWS; row++)
            rows[row] = sample.rows[row];

        uint16_t expected[MAX_COLUMNS] = {0};
        unsigned symbols = cells_pack(rows, columns, expected, CPU_PORTABLE);
        for (cpu_level level = CPU_AVX2; level <= cpu_best(); level++) {
            uint16_t open[MAX_COLUMNS] = {0};
            cr_assert_eq(cells_pack(rows, columns, open, level), symbols);
            cr_assert_arr_eq(open, expected, sizeof open, "%s", cpu_level_name(level));
        }
    }
}

static void assert_same_sweep(scores last, const uint16_t *open, size_t count)
{
    need_vector_kernels();
    scores expected = last;
    uint16_t expected_rises[LONG_FIELD] = {0};
    sweep_back(&expected, open, count, expected_rises, CPU_PORTABLE);
    for (cpu_level level = CPU_AVX2; level <= cpu_best(); level++) {
        scores column = last;
        uint16_t rises[LONG_FIELD] = {0};
        sweep_back(&column, open, count, rises, level);
        cr_assert_arr_eq(&column, &expected, sizeof column, "%s", cpu_level_name(level));
        cr_assert_arr_eq(rises, expected_rises, sizeof rises, "%s", cpu_level_name(level));
    }
}

Test(kernels, every_level_sweeps_as_the_portable_one_does)
{
    rng random = {2};
    for (int round = 0; round < 600; round++) {
        uint16_t open[MAX_COLUMNS] = {0};
        for (int cell = 0; cell < round * ROWS; cell++)
            open[cell / ROWS] |= !rng_chance(&random, 0.05 * (round % 5)) << cell % ROWS;
        scores last;
        for (int height = 0; height < ROWS; height++) {
            last.on[height] = SCORE_PERFECT - rng_below(&random, 1 + round % 7 * 40);
            last.off[height] = rng_chance(&random, 0.8) ? last.on[height] - 1 : 0;
        }
        assert_same_sweep(last, open, (size_t)round);
    }
}

/* The ceiling is free of charge, while the floor's zigzag loses as much as any flight can. */
Test(kernels, a_score_survives_however_far_it_is_behind)
{
    for (int phase = 0; phase < 2; phase++) {
        uint16_t open[600];
        for (int column = 0; column < 600; column++)
            open[column] = (uint16_t)(1 << FIELD_CEILING | 1 << (column + phase) % 2);
        for (uint32_t behind = 0; behind < 300; behind++) {
            uint32_t low = SCORE_PERFECT - behind;
            scores last = {.on = {low, low, [FIELD_CEILING] = SCORE_PERFECT}, .off = {low, low}};
            assert_same_sweep(last, open, 600);
        }
    }
}

/* Guesses come right soon among many obstacles and late among few. A wall ends every flight, and a
 * corridor that is walled off keeps its own score for good. */
Test(kernels, a_long_field_is_swept_and_flown_alike_whether_or_not_guesses_come_right)
{
    need_vector_kernels();
    static uint16_t open[LONG_FIELD];
    pilot *portable = pilot_new(CPU_PORTABLE), *best = pilot_new(cpu_best());
    for (int round = 0; round < 100; round++) {
        size_t count = LONG_FIELD - 97 * (size_t)round;
        generate_field(open, count, 0, 0.02 * (round % 25), (uint64_t)round);
        for (size_t column = 300; round % 4 == 1 && column < count - 900; column++)
            open[column] = (uint16_t)((open[column] | 1 << FIELD_CEILING) & ~(1 << 8));
        open[count / 2] *= round % 10 != 2;
        scores last;
        for (int height = 0; height < ROWS; height++)
            last.on[height] = last.off[height] = SCORE_PERFECT - (uint32_t)(height * round % 3);
        assert_same_sweep(last, open, count);

        flight one, other;
        cr_assert(pilot_fly(portable, &(field){count, open}, FINISH_OFF, LAUNCH_IF_BETTER, &one));
        cr_assert(pilot_fly(best, &(field){count, open}, FINISH_OFF, LAUNCH_IF_BETTER, &other));
        cr_assert(one.exists == other.exists && one.operations == other.operations);
        for (size_t i = 0; i < 2 * one.operations; i++)
            cr_assert_eq(one.switches[i], other.switches[i]);
    }
    pilot_destroy(portable);
    pilot_destroy(best);
}

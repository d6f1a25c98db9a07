/* Every level that this CPU runs, against the portable one. */
#include "common/rng.h"
#include "solver/bitmap.h"
#include "solver/sheets.h"

#include <criterion/criterion.h>

enum { WORDS = 32, ROWS = 9, BYTES = 2048, TERMS = 300 };

/* All that a kernel may read or write. */
typedef struct bench {
    uint64_t mask[WORDS], row[WORDS], above[WORDS], source[WORDS];
    uint8_t a[BYTES], b[BYTES], sum[BYTES];
    uint64_t results[2];
} bench;

/* Runs a kernel on inputs that it draws from `random`. */
typedef void trial(const kernels *cpu, bench *on, rng *random);

static void compare_levels(trial *run)
{
    if (cpu_best() == CPU_PORTABLE)
        cr_skip_test("this CPU runs only the portable kernels");
    for (cpu_level level = CPU_PORTABLE + 1; level <= cpu_best(); level++) {
        for (uint64_t seed = 0; seed < 200; seed++) {
            bench expected = {0}, found = {0};
            run(kernels_for(CPU_PORTABLE), &expected, &(rng){seed});
            run(kernels_for(level), &found, &(rng){seed});
            cr_assert_arr_eq(&expected, &found, sizeof found, "%s, seed %d", cpu_level_name(level),
                             (int)seed);
        }
    }
}

static void fill(uint8_t *bytes, uint32_t bound, rng *random)
{
    for (size_t i = 0; i < BYTES; i++)
        bytes[i] = (uint8_t)rng_below(random, bound);
}

/* The rows start at word 1, after their zero word. */
static chase random_chase(bench *on, rng *random)
{
    const uint32_t columns = 1 + rng_below(random, rng_below(random, 2) ? 130 : 1100);
    for (uint32_t cell = 0; cell < columns; cell++)
        on->mask[1 + cell / 64] |= UINT64_C(1) << (63 - cell % 64);
    for (size_t i = 0; i < WORDS; i++) {
        on->row[i] = rng_next(random) & on->mask[i];
        on->above[i] = rng_next(random) & on->mask[i];
        on->source[i] = rng_next(random) & on->mask[i];
    }
    return (chase){columns, on->mask + 1, on->row + 1, on->above + 1};
}

static void try_chase_down(const kernels *cpu, bench *on, rng *random)
{
    chase run = random_chase(on, random);
    fill(on->a, 256, random);
    const uint32_t choices = rng_below(random, 8), rows = 1 + rng_below(random, ROWS);
    on->results[0] = cpu->chase_down(&run, choices & 1 ? on->a : NULL, choices & 2, rows,
                                     choices & 4 ? on->sum : NULL);
    on->results[1] = *run.row;
}

Test(kernels, chase_down_is_the_same_on_every_level)
{
    compare_levels(try_chase_down);
}

static void try_apply(const kernels *cpu, bench *on, rng *random)
{
    chase run = random_chase(on, random);
    memset(on->row, 0, sizeof on->row);
    uint64_t polynomial[2];
    for (size_t i = 0; i < 2; i++)
        polynomial[i] = rng_next(random);
    cpu->apply(&run, polynomial, (int)rng_below(random, 129) - 1, on->source + 1);
    on->results[0] = *run.row;
}

Test(kernels, apply_is_the_same_on_every_level)
{
    compare_levels(try_apply);
}

static void try_add_shifted(const kernels *cpu, bench *on, rng *random)
{
    const size_t words = (random_chase(on, random).columns + 63) / 64 + 1;
    cpu->add_shifted(on->row + 1, on->source + 1, words, rng_below(random, 64));
}

Test(kernels, add_shifted_is_the_same_on_every_level)
{
    compare_levels(try_add_shifted);
}

static size_t random_size(rng *random)
{
    return (size_t)BLOCK_BYTES * (1 + rng_below(random, BYTES / BLOCK_BYTES));
}

static void try_add_bits(const kernels *cpu, bench *on, rng *random)
{
    fill(on->a, 256, random);
    fill(on->b, 256, random);
    on->results[0] = cpu->add_bits(NULL, on->a, on->b, random_size(random));
    on->results[1] = cpu->add_bits(on->a, on->a, on->b, random_size(random));
}

Test(kernels, add_bits_is_the_same_on_every_level)
{
    compare_levels(try_add_bits);
}

static void try_add_digits(const kernels *cpu, bench *on, rng *random)
{
    const uint8_t modulus = (uint8_t)(2 + rng_below(random, 9));
    fill(on->a, modulus, random);
    fill(on->b, modulus, random);
    on->results[0] = cpu->add_digits(on->sum, on->a, on->b, random_size(random), modulus);
}

Test(kernels, add_digits_is_the_same_on_every_level)
{
    compare_levels(try_add_digits);
}

static int sign(uint64_t bits)
{
    return 1 - 2 * __builtin_parityll(bits);
}

typedef struct tile_input {
    lane_signs lanes;
    walsh_term terms[TERMS];
    uint32_t count;
    uint64_t tile;
} tile_input;

static void draw_tile(tile_input *self, rng *random)
{
    for (unsigned i = 0; i < TILE_LANES; i++) {
        for (unsigned j = 0; j < TILE_LANES; j++) {
            self->lanes.signs[0][i][j] = (int16_t)sign(i & j);
            self->lanes.signs[1][i][j] = (int16_t)-sign(i & j);
        }
    }
    /* Few terms make ties, and the weights reach the limit of 16 bits. */
    self->count = 1 + rng_below(random, rng_below(random, 2) ? 10 : TERMS);
    for (uint32_t i = 0; i < self->count; i++) {
        self->terms[i].signature = rng_next(random) >> 24;
        self->terms[i].weight = INT16_MAX / (int)self->count * sign(rng_next(random));
    }
    self->tile = rng_next(random) >> 38;
}

static int score_at(const tile_input *self, size_t place)
{
    int score = 0;
    for (const walsh_term *term = self->terms; term < self->terms + self->count; term++)
        score += term->weight * sign(term->signature & (self->tile << TILE_BITS | place));
    return score;
}

static void try_tile_peak(const kernels *cpu, bench *on, rng *random)
{
    tile_input in;
    draw_tile(&in, random);
    size_t place;
    const int peak = cpu->tile_peak(in.terms, in.count, in.tile, &in.lanes, &place);
    cr_assert_eq(peak, score_at(&in, place));
    on->results[0] = (uint64_t)peak;
    on->results[1] = place;
}

Test(kernels, tile_peak_is_the_same_on_every_level)
{
    compare_levels(try_tile_peak);
}

static void try_sheet_scores(const kernels *cpu, bench *on, rng *random)
{
    tile_input in;
    draw_tile(&in, random);
    in.tile -= in.tile % SHEET_TILES;
    walsh_term terms[TERMS];
    sheet_sort_terms(in.terms, in.count, terms);
    size_t ends[SHEET_TILES];
    for (size_t tile = 0, i = 0; tile < SHEET_TILES; ends[tile++] = i)
        while (i < in.count && terms[i].signature / TILE_SIZE % SHEET_TILES == tile)
            i++;

    const size_t probe = rng_below(random, SHEET_TILES * TILE_SIZE);
    const int16_t floor = (int16_t)score_at(&in, probe);
    static alignas(BLOCK_BYTES) sheet scores;
    uint32_t marks[SHEET_TILES][TILE_LINES];
    cpu->sheet_scores(terms, ends, in.tile, &in.lanes, floor, &scores, marks);
    cr_assert_eq(scores.tiles[probe / TILE_SIZE][probe % TILE_SIZE], floor);

    size_t wrong_marks = 0;
    for (size_t i = probe % 7; i < SHEET_TILES * TILE_SIZE; i += 7) {
        const size_t tile = i / TILE_SIZE, place = i % TILE_SIZE;
        const bool is_marked = marks[tile][place / TILE_LANES] >> place % TILE_LANES & 1;
        wrong_marks += is_marked != (scores.tiles[tile][place] > floor);
        on->results[0] = on->results[0] * 1000003 + (uint16_t)scores.tiles[tile][place];
    }
    cr_assert_eq(wrong_marks, 0);
}

Test(kernels, sheet_scores_is_the_same_on_every_level)
{
    compare_levels(try_sheet_scores);
}

static void try_add_many(const kernels *cpu, bench *on, rng *random)
{
    uint64_t vectors[3][WORDS];
    for (size_t i = 0; i < 3 * WORDS; i++)
        vectors[i / WORDS][i % WORDS] = rng_next(random);
    cpu->add_many(on->row, (const uint64_t *[]){vectors[0], vectors[1], vectors[2]},
                  rng_below(random, 4), BLOCK_WORDS * (size_t)rng_below(random, 5));
}

Test(kernels, add_many_is_the_same_on_every_level)
{
    compare_levels(try_add_many);
}

static void try_find_pair(const kernels *cpu, bench *on, rng *random)
{
    enum { GROUPS = 5, MOST_WORDS = 9 };
    pair_test test = {.words = rng_below(random, MOST_WORDS + 1)};
    test.first_words = rng_below(random, test.words + 1);
    /* About one lane in ten keeps within each limit, and some limits are negative. */
    test.first_limit = 28 * (int64_t)test.first_words + rng_below(random, 8) - 1;
    test.limit = 29 * (int64_t)test.words + rng_below(random, 8) - 1;
    uint64_t groups[GROUPS * (1 + MOST_WORDS) * BLOCK_WORDS], vector[MOST_WORDS];
    for (size_t i = 0; i < sizeof groups / sizeof *groups; i++)
        groups[i] = i / BLOCK_WORDS % (1 + test.words) ? rng_next(random) : rng_below(random, 9);
    for (size_t i = 0; i < MOST_WORDS; i++)
        vector[i] = rng_next(random);
    on->results[0] = cpu->find_pair(groups, GROUPS, vector, &test, (int64_t *)on->row);
}

Test(kernels, find_pair_is_the_same_on_every_level)
{
    compare_levels(try_find_pair);
}

#include "small.h"

#include <endian.h>
#include <string.h>

/* The first `rows` bytes, with the top row lowest. */
static uint64_t load_rows(const uint8_t *bits, uint32_t rows)
{
    uint64_t word;
    memcpy(&word, bits, sizeof word);
    return le64toh(word) & UINT64_MAX >> 8 * (SMALL_SIDE - rows);
}

void small_prepare(small_plan *self, chaser *general, uint32_t rows, uint32_t columns)
{
    uint8_t lights[SMALL_SIDE + BITMAP_PADDING] = {0}, presses[SMALL_SIDE + BITMAP_PADDING] = {0};
    const bitmap board = {rows, columns, lights};
    *self = (small_plan){rows, chaser_nullity(general), (uint8_t)(0xff00 >> columns)};

    /* A board that is dark but for its last row is its own residue. */
    for (unsigned cells = 0; cells < 1u << columns; cells++) {
        const uint8_t residue = lights[rows - 1] = (uint8_t)(cells << (SMALL_SIDE - columns));
        self->first_rows[residue] = -1;
        if (chaser_solve(general, &board, false)) {
            chaser_write_solution(general, &board, false, presses);
            self->first_rows[residue] = presses[0];
        }
    }
    chaser_first_quiet(general);
    for (uint32_t i = 0; i < self->nullity; i++) {
        chaser_write_quiet(general, presses);
        self->quiet[i] = load_rows(presses, rows);
        chaser_next_quiet(general);
    }
}

/* Returns the presses that a first row forces. *residue is what they leave in the last row. */
static inline uint64_t chase_word(const small_plan *self, uint64_t lights, unsigned row,
                                  unsigned *residue)
{
    uint64_t presses = 0;
    for (unsigned shift = 0, above = 0; shift < 8 * self->rows; shift += 8) {
        presses |= (uint64_t)row << shift;
        const unsigned below = (unsigned)(lights >> shift) ^ above ^ row ^ row << 1 ^ row >> 1;
        above = row;
        row = below & self->row_mask;
    }
    *residue = row;
    return presses;
}

solver_result small_solve(const small_plan *self, const uint8_t *bits, bool invert,
                          solver_goal goal, uint8_t *presses)
{
    solver_result result = {.status = SOLVER_UNSOLVABLE, .has_nullity = true};
    result.nullity = result.solutions.twos = self->nullity;
    const uint64_t lights = load_rows(bits, self->rows) ^ (invert ? UINT64_MAX : 0);
    unsigned residue;
    chase_word(self, lights, 0, &residue);
    if (self->first_rows[residue] < 0)
        return result;

    /* The solutions are visited in Gray-code order, as in coset.c, so that ties fall alike. */
    uint64_t best = chase_word(self, lights, (unsigned)self->first_rows[residue], &residue);
    int least = __builtin_popcountll(best);
    const uint32_t count = goal == SOLVER_GOAL_ANY ? 1 : 1u << self->nullity;
    uint64_t here = best;
    for (uint32_t step = 1; step < count; step++) {
        here ^= self->quiet[__builtin_ctz(step)];
        const int weight = __builtin_popcountll(here);
        best = weight < least ? here : best;
        least = weight < least ? weight : least;
    }
    best = htole64(best);
    memcpy(presses, &best, sizeof best);

    result.status = SOLVER_SOLVED;
    result.steps = (uint64_t)least;
    result.optimal = count == 1u << self->nullity || least == 0;
    result.lower_bound = result.optimal ? result.steps : 0;
    return result;
}

#include "chaser.h"

#include "poly.h"

#include <stdlib.h>
#include <string.h>

/* How many rows and polynomials a chaser holds. */
enum { ARRAYS = 13 };

struct chaser {
    const kernels *cpu;
    uint32_t rows;
    size_t words; /* that hold a row's cells */

    /* These depend on the size alone. */
    poly g, u;
    uint64_t *u_row;      /* u(H) e */
    uint64_t *quiet_seed; /* (f[w] / g)(H) e */

    chase work;
    chase quiet; /* the current quiet pattern's first row, and the one before it */
    uint64_t *first_row;
    poly a, b, c;
    uint64_t *memory;
};

/* The words from one array to the next: room for f[w], and the zeros that must surround it. */
static size_t array_pitch(uint32_t columns)
{
    return whole_blocks(columns / 8 + 1) / 8 + 2 * BLOCK_WORDS;
}

static void copy_row(const chaser *self, uint64_t *to, const uint64_t *from)
{
    if (self->words == 1)
        *to = *from;
    else
        memcpy(to, from, self->words * sizeof *to);
}

/* Puts a chase at the top of the board. NULL is the empty row. */
static void restart(const chaser *self, chase *run, const uint64_t *first_row)
{
    const uint64_t *empty = self->memory;
    copy_row(self, run->row, first_row ? first_row : empty);
    copy_row(self, run->above, empty);
}

/* result = polynomial(H) source */
static void apply(chaser *self, const poly *polynomial, const uint64_t *source, uint64_t *result)
{
    restart(self, &self->work, NULL);
    self->cpu->apply(&self->work, polynomial->words, polynomial->degree, source);
    copy_row(self, result, self->work.row);
}

/* Sets self->a to the polynomial R with R(H) e = row, by Clenshaw's recurrence. */
static void row_to_poly(chaser *self, const uint64_t *row)
{
    poly_clear(&self->a);
    poly_clear(&self->b);
    for (uint32_t j = self->work.columns; j-- > 0;) {
        poly_add(self->cpu, &self->b, &self->a, 1);
        if (row[j / 64] >> (63 - j % 64) & 1)
            poly_increment(&self->b);
        poly_swap(&self->a, &self->b);
    }
}

/* Sets `result` to f[index](x), or with a modulus to the remainder of f[index](x + 1). */
static void fibonacci(chaser *self, poly *result, uint32_t index, const poly *modulus)
{
    poly *previous = &self->c;
    poly_clear(previous);
    poly_clear(result);
    poly_increment(result);
    for (uint32_t k = 0; k < index; k++) {
        poly_add(self->cpu, previous, result, 1);
        if (modulus) {
            poly_add(self->cpu, previous, result, 0);
            if (previous->degree == modulus->degree)
                poly_add(self->cpu, previous, modulus, 0);
        }
        poly_swap(previous, result);
    }
}

static void prepare(chaser *self)
{
    fibonacci(self, &self->a, self->work.columns, NULL);
    fibonacci(self, &self->g, self->rows, &self->a);
    poly_copy(&self->b, &self->a);
    poly_gcd(self->cpu, &self->g, &self->b, &self->u, &self->c);
    if (self->g.degree == 0)
        return;

    uint64_t *e = self->first_row;
    e[0] = UINT64_C(1) << 63;
    apply(self, &self->u, e, self->u_row);
    poly_divide(self->cpu, &self->a, &self->g, &self->b);
    apply(self, &self->b, e, self->quiet_seed);
}

static void lay_out(chaser *self, uint32_t columns)
{
    /* The first array stays zero: it is the empty row. */
    const size_t pitch = array_pitch(columns);
    uint64_t *next = self->memory;

    uint64_t *mask = next += pitch;
    memset(mask, 0xff, self->words * sizeof *mask);
    mask[self->words - 1] <<= self->words * 64 - columns;
    self->work = self->quiet = (chase){.columns = columns, .mask = mask};

    uint64_t **rows[] = {&self->u_row,     &self->quiet_seed,  &self->work.row, &self->work.above,
                         &self->quiet.row, &self->quiet.above, &self->first_row};
    poly *polys[] = {&self->g, &self->u, &self->a, &self->b, &self->c};
    enum { ROWS = sizeof rows / sizeof rows[0], POLYS = sizeof(polys) / sizeof(poly *) };
    _Static_assert(1 + ROWS + POLYS == ARRAYS, "the mask, the rows and the polynomials");
    for (int i = 0; i < ROWS; i++)
        *rows[i] = next += pitch;
    for (int i = 0; i < POLYS; i++)
        *polys[i] = (poly){.words = next += pitch, .degree = -1};
}

chaser *chaser_new(const kernels *cpu, uint32_t rows, uint32_t columns)
{
    chaser *self = malloc(sizeof *self);
    uint64_t *memory = blocks_new((1 + ARRAYS) * array_pitch(columns) * sizeof *memory);
    if (!self || !memory) {
        free(self);
        free(memory);
        return NULL;
    }
    *self = (chaser){.cpu = cpu, .rows = rows, .words = (columns + 63) / 64, .memory = memory};
    lay_out(self, columns);
    prepare(self);
    return self;
}

void chaser_destroy(chaser *self)
{
    if (self)
        free(self->memory);
    free(self);
}

bool chaser_fits(const chaser *self, uint32_t rows, uint32_t columns)
{
    return self->rows == rows && self->work.columns == columns;
}

uint32_t chaser_nullity(const chaser *self)
{
    return (uint32_t)self->g.degree;
}

bool chaser_solve(chaser *self, const bitmap *board, bool invert)
{
    uint64_t *residue = self->first_row;
    restart(self, &self->work, NULL);
    self->cpu->chase_down(&self->work, board->bits, invert, self->rows, NULL);
    copy_row(self, residue, self->work.row);
    if (self->g.degree == 0) {
        apply(self, &self->u, residue, self->first_row);
        return true;
    }

    row_to_poly(self, residue);
    poly_divide(self->cpu, &self->a, &self->g, &self->b);
    if (self->a.degree >= 0)
        return false;
    apply(self, &self->b, self->u_row, self->first_row);
    return true;
}

uint64_t chaser_write_solution(chaser *self, const bitmap *board, bool invert, uint8_t *presses)
{
    restart(self, &self->work, self->first_row);
    return self->cpu->chase_down(&self->work, board->bits, invert, self->rows, presses);
}

void chaser_adopt(chaser *self, const uint8_t *presses)
{
    memset(self->first_row, 0, self->words * sizeof *self->first_row);
    for (size_t i = 0; i < bitmap_stride(self->work.columns); i++)
        self->first_row[i / 8] |= (uint64_t)presses[i] << (56 - i % 8 * 8);
}

static bool overlap_is_odd(const chaser *self, const uint64_t *a, const uint64_t *b)
{
    uint64_t overlap = 0;
    for (size_t i = 0; i < self->words; i++)
        overlap ^= a[i] & b[i];
    return __builtin_parityll(overlap);
}

/* The chase moved every light into the bottom row, as the residue. That did not change the parity
 * of their overlap with any quiet pattern, so the proof is one whose last row overlaps it oddly. */
void chaser_write_proof(chaser *self, uint8_t *presses)
{
    const uint64_t *residue = self->first_row;
    chaser_first_quiet(self);
    while (!overlap_is_odd(self, self->quiet.row, residue))
        chaser_next_quiet(self);

    /* That is a first row. Its pattern turns upside down if we start again from its last row. */
    chaser_write_quiet(self, NULL);
    copy_row(self, self->quiet.row, self->work.above);
    chaser_write_quiet(self, presses);
}

void chaser_first_quiet(chaser *self)
{
    restart(self, &self->quiet, self->quiet_seed);
}

/* Member i is f[i](H) times the seed. */
void chaser_next_quiet(chaser *self)
{
    /* A chase steps by H + 1, so the row is added beforehand to cancel the 1. */
    for (size_t i = 0; i < self->words; i++)
        self->quiet.above[i] ^= self->quiet.row[i];
    self->cpu->chase_down(&self->quiet, NULL, false, 1, NULL);
}

void chaser_write_quiet(chaser *self, uint8_t *presses)
{
    restart(self, &self->work, self->quiet.row);
    self->cpu->chase_down(&self->work, NULL, false, self->rows, presses);
}

void chaser_add_quiet(chaser *self)
{
    for (size_t i = 0; i < self->words; i++)
        self->first_row[i] ^= self->quiet.row[i];
}

chase chaser_fork_quiet(const chaser *self, void *memory)
{
    chase fork = self->quiet;
    fork.row = (uint64_t *)memory + BLOCK_WORDS;
    fork.above = fork.row + array_pitch(fork.columns);
    restart(self, &fork, self->quiet.row);
    return fork;
}

size_t chaser_fork_size(const chaser *self)
{
    return 2 * array_pitch(self->work.columns) * sizeof(uint64_t);
}

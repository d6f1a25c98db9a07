#include "side.h"

#include "transpose.h"

/* The cells of a far class, as vectors: one for each bit of an entry's number, with the cells that
 * it changes, and one with those that the first solution presses. */
enum { PRESSED_PLANE = CLASS_MOST_RANK, PLANES };

static size_t digit_count(const side_class *of)
{
    return most_of((of->cells->rank + ENTRY_DIGIT_BITS - 1) / ENTRY_DIGIT_BITS, 1);
}

/* A term stands for as many cells as its weight says. */
static void draw_planes(const walsh_sum *sum, size_t pitch, uint64_t *planes)
{
    const walsh_term *term = sum->terms, *end = term + sum->count;
    for (int drawn = 0; term < end; planes++) {
        uint64_t square[64] = {0};
        for (int cell = 0; cell < 64 && term < end; cell++) {
            square[cell] = term->signature | (uint64_t)(term->weight < 0) << PRESSED_PLANE;
            if (++drawn == abs(term->weight)) {
                drawn = 0;
                term++;
            }
        }
        transpose_square(square);
        for (size_t plane = 0; plane < PLANES; plane++)
            planes[plane * pitch] = square[plane];
    }
}

/* Writes the cells of the far side that a combination of the coset's basis changes. */
static void draw_change(const side *self, const kernels *cpu, const uint64_t *planes,
                        combination patterns, uint64_t *vector)
{
    const uint64_t *parts[2 * PLANES];
    size_t count = 0;
    for (size_t i = 0; i < 2; i++)
        for (uint64_t bits = class_entry(self->far[i].cells, patterns); bits; bits &= bits - 1)
            parts[count++] = planes + (i * PLANES + __builtin_ctzll(bits)) * self->pitch;
    cpu->add_many(vector, parts, count, self->pitch);
}

static bool prepare_sums(side *self, search *run, const uint64_t *planes, int which)
{
    const cell_class *cells = self->near[which].cells;
    const size_t pitch = self->pitch, count = digit_count(&self->near[which]) * ENTRY_DIGIT_VALUES;
    uint64_t *sums = search_need(run, blocks_new(count * pitch * sizeof *sums));
    if (!(self->sums[which] = sums))
        return false;
    /* One entry of every pair must bring the first solution itself. */
    const uint64_t *pressed = planes + PRESSED_PLANE * pitch;
    if (which == 0)
        run->cpu->add_many(sums, (const uint64_t *[]){pressed, pressed + PLANES * pitch}, 2, pitch);

    for (uint32_t i = 0; i < cells->rank; i++) {
        uint64_t *digit = sums + i / ENTRY_DIGIT_BITS * ENTRY_DIGIT_VALUES * pitch;
        const size_t bit = (size_t)1 << i % ENTRY_DIGIT_BITS;
        uint64_t *pattern = digit + bit * pitch;
        draw_change(self, run->cpu, planes, cells->patterns[i], pattern);
        for (size_t low = bit; low-- > 0;)
            run->cpu->add_many(pattern + low * pitch,
                               (const uint64_t *[]){pattern, digit + low * pitch}, 2, pitch);
    }
    return search_spend(run, 8 * pitch * cells->rank);
}

bool side_init(side *self, search *run, const side_class classes[CLASS_COUNT], int near)
{
    *self = (side){classes + near, classes + (near ^ 2)};
    const walsh_sum *one = &self->far[0].cells->sum, *other = &self->far[1].cells->sum;
    self->first_words = (one->magnitude + 63) / 64;
    self->words = self->first_words + (other->magnitude + 63) / 64;
    self->pitch = whole_blocks(most_of(self->words, 1) * sizeof(uint64_t)) / sizeof(uint64_t);

    uint64_t *planes = search_need(run, blocks_new(self->pitch * 2 * PLANES * sizeof *planes));
    if (!planes)
        return false;
    draw_planes(one, self->pitch, planes);
    draw_planes(other, self->pitch, planes + PLANES * self->pitch + self->first_words);
    const bool is_ready = prepare_sums(self, run, planes, 0) && prepare_sums(self, run, planes, 1);
    free(planes);
    return is_ready;
}

void side_release(side *self)
{
    free(self->sums[0]);
    free(self->sums[1]);
}

void side_write_vector(const side *self, const kernels *cpu, int which, table_entry entry,
                       uint64_t *vector)
{
    const size_t count = digit_count(&self->near[which]);
    const uint64_t *parts[ENTRY_MOST_DIGITS];
    for (size_t i = 0; i < count; i++, entry >>= ENTRY_DIGIT_BITS)
        parts[i] =
            self->sums[which] + (i * ENTRY_DIGIT_VALUES + entry % ENTRY_DIGIT_VALUES) * self->pitch;
    cpu->add_many(vector, parts, count, self->pitch);
}

uint64_t side_vector_work(const side *self)
{
    return self->pitch * digit_count(self->near) / 16 + 8;
}

uint64_t side_group_work(const side *self)
{
    return self->first_words / 2 + 2;
}

int64_t side_listed_end(const side *self)
{
    const table *one = self->near[0].leaders, *other = self->near[1].leaders;
    return (int64_t)least_of(one->limit + other->least, other->limit + one->least);
}

int64_t side_furthest_end(const side *self)
{
    return self->near[0].leaders->limit + self->near[1].leaders->limit;
}

bool side_needs_more(const side *self, int which, int64_t to)
{
    return to > self->near[which].leaders->limit + self->near[!which].leaders->least;
}

uint64_t side_table_work(const side *self, int64_t to)
{
    uint64_t work = 0;
    for (int which = 0; which < (side_is_twinned(self) ? 1 : 2); which++)
        work += side_needs_more(self, which, to) ? table_work(self->near[which].leaders) : 0;
    return work;
}

uint64_t side_pair_work(const side *self, int64_t from, int64_t to)
{
    const table *one = self->near[0].leaders, *other = self->near[1].leaders;
    uint64_t pairs = 0;
    for (int64_t presses = one->least; presses < one->last_start; presses++)
        pairs +=
            (table_count_below(one, presses + 1) - table_count_below(one, presses)) *
            (table_count_below(other, to - presses) - table_count_below(other, from - presses));
    pairs *= self->near->images->count;
    const uint64_t entries =
        table_count_below(one, to - other->least) + table_count_below(other, to - one->least);
    const uint64_t work =
        pairs / BLOCK_WORDS * side_group_work(self) +
        least_of(entries, 2 * pairs) * (side_vector_work(self) + side_group_work(self));
    return side_is_twinned(self) ? work / 2 : work;
}

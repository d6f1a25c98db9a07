/* Libraries have this, but it can take seconds, and theirs cannot be stopped at a deadline. */
#include "howell.h"

#include "modular.h"

bool howell_init(howell *self, uint32_t count, uint32_t width, uint8_t modulus)
{
    *self = (howell){width, whole_blocks(width), modulus, count};
    self->rows = calloc(count + width, sizeof *self->rows);
    self->memory = calloc(count + width, self->size);
    if (!self->rows || !self->memory)
        return false;
    for (uint32_t i = 0; i < count + width; i++)
        self->rows[i] = self->memory + i * self->size;
    self->form = self->rows + count;
    return true;
}

void howell_release(howell *self)
{
    free(self->rows);
    free(self->memory);
}

/* Takes a source that is zero before the column from a row, `times` times. */
static void subtract(const howell *self, search *run, uint8_t *row, const uint8_t *source,
                     uint32_t column, unsigned times)
{
    const size_t skipped = column - column % BLOCK_BYTES;
    if (times % self->modulus)
        modular_add(run, row + skipped, source + skipped, self->size - skipped, self->modulus,
                    self->modulus - times);
}

/* Euclid's algorithm on whole rows gathers the gcd of a column in the form's next row, and leaves
 * zeros in the others. That row starts as zero, but we read its lead as the modulus. So the gcd
 * divides the modulus, and the multiple of the row whose lead vanishes stays among the others. */
static void clear_column(howell *self, search *run, uint32_t column)
{
    uint8_t **pivot = &self->form[self->rank];
    unsigned lead = self->modulus;
    for (uint32_t i = 0; i < self->count && !search_is_over(run); i++) {
        for (uint8_t **row = &self->rows[i]; (*row)[column];) {
            subtract(self, run, *row, *pivot, column, (*row)[column] / lead);
            const unsigned rest = (*row)[column];
            if (rest == 0)
                break;
            subtract(self, run, *pivot, *row, column, lead / rest);
            uint8_t *smaller = *row;
            *row = *pivot;
            *pivot = smaller;
            lead = rest;
        }
    }
    if (lead == self->modulus)
        return;
    for (uint32_t i = 0; i < self->rank; i++)
        subtract(self, run, self->form[i], *pivot, column, self->form[i][column] / lead);
    self->rank++;
}

bool howell_reduce(howell *self, search *run)
{
    for (uint32_t column = 0; column < self->width && search_spend(run, self->count); column++)
        clear_column(self, run, column);
    return !search_is_over(run);
}

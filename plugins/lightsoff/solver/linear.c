/* A *line* is an effect, followed by the combination of unknowns that has it. The Howell form of
 * the lines (for a prime modulus, the reduced echelon form) gives both the way to cancel the offset
 * and the kernel.
 *
 * That is a dense method, and would take many seconds on the largest boards. So the system is first
 * shrunk to a small core by eliminating with invertible entries. That is chasing in general form: a
 * press reaches few cells, so most lines are skipped. The core is then taken one independent group
 * at a time. A group can stay large only with a composite modulus, under rules that lose hundreds
 * of dimensions modulo one of its primes. */
#include "linear.h"

#include "groups.h"
#include "howell.h"
#include "modular.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { CORE_LINES = 64 };

static size_t line_size(const linear *self)
{
    return 2 * self->size;
}

linear *linear_new(uint32_t count, uint32_t length, uint8_t modulus)
{
    linear *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    self->count = count;
    self->length = length;
    self->size = whole_blocks(MAX(MAX(count, length), 1));
    self->modulus = modulus;
    /* The effects' lines, the offset's, a spare one, and the generators. */
    self->memory = calloc((count + 2) * line_size(self) + count * self->size, 1);
    if (!self->memory) {
        free(self);
        return NULL;
    }
    for (uint32_t i = 0; i < count; i++) {
        self->effects[i] = self->memory + i * line_size(self);
        self->effects[i][self->size + i] = 1;
        self->generators[i] = self->memory + (count + 2) * line_size(self) + i * self->size;
    }
    self->offset = self->memory + count * line_size(self);
    self->solution = self->offset + self->size;
    return self;
}

void linear_destroy(linear *self)
{
    if (self)
        free(self->memory);
    free(self);
}

/* Adds the multiple of `source` that makes a digit of `line` zero, if there is one. */
static void cancel(const linear *self, search *run, uint8_t *line, const uint8_t *source,
                   uint32_t column)
{
    modular_cancel(run, line, source, line_size(self), self->modulus, column);
}

/* Moves the lines of the core to the front of self->effects, and returns their number. */
static uint32_t shrink(linear *self, search *run)
{
    uint8_t **lines = self->effects;
    uint32_t count = self->count;
    /* With fewer unknowns than digits, a few lines would still make a wide core. */
    const uint32_t core_lines = self->count < self->length ? 0 : CORE_LINES;
    for (uint32_t column = 0; column < self->length && count > core_lines; column++) {
        uint32_t at = 0;
        while (at < count && !modular_is_unit(lines[at][column], self->modulus))
            at++;
        if (!search_spend(run, count))
            break;
        if (at == count)
            continue;

        /* Taking the first line and keeping the order keeps the matrix banded. */
        const uint8_t *pivot = lines[at];
        memmove(lines + at, lines + at + 1, (--count - at) * sizeof *lines);
        cancel(self, run, self->offset, pivot, column);
        for (uint32_t i = 0; i < count; i++)
            if (lines[i][column])
                cancel(self, run, lines[i], pivot, column);
    }
    return count;
}

/* Takes in one row of a group's Howell form. */
static void take_row(linear *self, search *run, const group *part, const uint8_t *row)
{
    uint8_t *line = memset(self->offset + line_size(self), 0, line_size(self));
    for (uint32_t i = 0; i < part->row_count; i++)
        modular_add(run, line, self->effects[part->rows[i]], line_size(self), self->modulus,
                    row[part->column_count + i]);

    uint32_t lead = 0;
    while (!row[lead])
        lead++;
    if (lead < part->column_count) {
        cancel(self, run, self->offset, line, part->columns[lead]);
        return;
    }
    memcpy(self->generators[self->generator_count], line + self->size, self->size);
    self->orders[self->generator_count++] = self->modulus / row[lead];
}

static void solve_group(linear *self, search *run, const group *part)
{
    howell matrix;
    if (howell_init(&matrix, part->row_count, part->column_count + part->row_count,
                    self->modulus)) {
        for (uint32_t i = 0; i < part->row_count && search_spend(run, part->column_count); i++) {
            for (uint32_t j = 0; j < part->column_count; j++)
                matrix.rows[i][j] = self->effects[part->rows[i]][part->columns[j]];
            matrix.rows[i][part->column_count + i] = 1;
        }
        howell_reduce(&matrix, run);
        for (uint32_t row = 0; row < matrix.rank && search_spend(run, self->size); row++)
            take_row(self, run, part, matrix.form[row]);
    } else {
        run->out_of_memory = true;
    }
    howell_release(&matrix);
}

bool linear_solve(linear *self, search *run)
{
    const uint32_t core_lines = shrink(self, run);
    groups parts;
    group part;
    groups_init(&parts, self->effects, core_lines, self->length);
    while (!search_is_over(run) && groups_next(&parts, &part))
        solve_group(self, run, &part);

    self->solvable = true;
    for (uint32_t i = 0; i < self->length; i++)
        self->solvable &= self->offset[i] == 0;
    return !search_is_over(run);
}

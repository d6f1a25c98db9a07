#include "subjects.h"

#include "solver/decoder.h"

#include <criterion/criterion.h>

void subject_set_cell(const subject *self, uint8_t *vector, uint32_t row, uint32_t column)
{
    vector[row * bitmap_stride(self->columns) + column / 8] |= 0x80 >> column % 8;
}

subject subject_new(uint32_t rows, uint32_t columns)
{
    subject self = {rows, columns, chaser_new(kernels_for(cpu_best()), rows, columns)};
    const uint32_t nullity = chaser_nullity(self.plan);
    const size_t size = whole_blocks(bitmap_size(rows, columns));
    self.memory = blocks_new((nullity + CLASS_COUNT + 2) * size);
    if (!self.memory)
        abort();
    uint8_t *classes = self.memory + nullity * size;
    self.solutions = (coset){decoder_space, walsh_new(), nullity, self.memory, classes};
    search_space *space = &self.solutions.space;
    space->size = size;
    space->first = space->best = classes + CLASS_COUNT * size;
    chaser_first_quiet(self.plan);
    for (uint32_t i = 0; i < nullity; i++, chaser_next_quiet(self.plan))
        chaser_write_quiet(self.plan, self.memory + i * size);
    for (uint32_t cell = 0; nullity && cell < rows * columns; cell++) {
        const uint32_t row = cell / columns, column = cell % columns;
        subject_set_cell(&self, classes + class_at(row, column) * size, row, column);
    }
    return self;
}

void subject_release(subject *self)
{
    walsh_destroy(self->solutions.transform);
    chaser_destroy(self->plan);
    free(self->memory);
}

void subject_hide_solution(subject *self, rng *random)
{
    const kernels *cpu = kernels_for(cpu_best());
    search_space *space = &self->solutions.space;
    for (uint32_t i = 0; i < self->solutions.dimension; i++)
        if (i == 0 || rng_chance(random, 0.5))
            space->first_weight = space->weight = cpu->add_bits(
                space->best, space->best, coset_pattern(&self->solutions, i), space->size);
}

walsh_choice subject_weigh_all(const coset *solutions)
{
    const solver_options options = {SOLVER_GOAL_FEWEST};
    search run = search_start(kernels_for(cpu_best()), &options);
    const uint8_t *patterns[WALSH_MAX_PATTERNS];
    for (uint32_t i = 0; i < solutions->dimension; i++)
        patterns[i] = coset_pattern(solutions, i);
    walsh_begin(solutions->transform, solutions->dimension);
    walsh_add(solutions->transform, &run, solutions->space.best, patterns, solutions->space.size);
    return walsh_choose(solutions->transform, &run);
}

tables *tables_new(const coset *solutions, search *run, unsigned bits)
{
    tables *self = blocks_new(sizeof *self);
    cr_assert(split_coset(solutions, run, self->cells));
    for (unsigned i = 0; i < CLASS_COUNT; i++) {
        orbits_find(&self->images[i], solutions, self->cells, i);
        self->lists[i] = (table){&self->cells[i], &self->images[i], bits};
        table *source = &self->lists[self->images[i].source];
        self->classes[i] = (side_class){&self->cells[i], &self->images[i], source};
        cr_assert(table_fill(source, run, UINT64_MAX));
    }
    return self;
}

void tables_destroy(tables *self)
{
    for (int i = 0; i < CLASS_COUNT; i++)
        table_release(&self->lists[i]);
    split_release(self->cells);
    free(self);
}

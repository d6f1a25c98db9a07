#include "seed.h"

/* The solutions that are symmetric so far. */
typedef struct narrowing {
    coset kept;
    uint8_t *basis; /* of `kept` */
    search *run;
} narrowing;

static bool tells_apart(const uint8_t *vector, size_t cell, size_t image)
{
    return vector_has_cell(vector, cell) != vector_has_cell(vector, image);
}

/* Keeps the solutions that press both of two cells or neither. Returns false if there are none. */
static bool tie_cells(narrowing *self, size_t cell, size_t image)
{
    coset *kept = &self->kept;
    const size_t size = kept->space.size;
    uint32_t spent = 0;
    while (spent < kept->dimension && !tells_apart(coset_pattern(kept, spent), cell, image))
        spent++;
    if (spent == kept->dimension)
        return !tells_apart(kept->space.best, cell, image);

    uint8_t *pattern = self->basis + spent * size, *best = kept->space.best;
    for (uint8_t *other = pattern + size; other < self->basis + kept->dimension * size;
         other += size)
        if (tells_apart(other, cell, image))
            self->run->cpu->add_bits(other, other, pattern, size);
    if (tells_apart(best, cell, image))
        kept->space.weight = self->run->cpu->add_bits(best, best, pattern, size);
    memmove(pattern, coset_pattern(kept, --kept->dimension), size);
    return search_spend(self->run, kept->dimension * addition_work(size));
}

/* The top row fixes a solution, so one that agrees with its image there does so everywhere. */
static bool impose(narrowing *self, const symmetries *mirrors, unsigned which)
{
    for (uint32_t column = 0; column < mirrors->columns; column++) {
        const size_t cell = symmetry_cell_at(mirrors, 0, column);
        if (!tie_cells(self, cell, symmetry_move_cell(mirrors, which, cell)))
            return false;
    }
    return true;
}

static void search_kept(narrowing *self)
{
    const solver_options *outer = self->run->options;
    const solver_options options = {SOLVER_GOAL_AUTO, .context = outer->context,
                                    .should_stop = outer->should_stop};
    search run = search_start(self->run->cpu, &options);
    run.steps = self->kept.space.weight;
    search_run(&run, (search_space *[]){&self->kept.space}, 1);
    self->run->stopped |= run.stopped;
    self->run->out_of_memory |= run.out_of_memory;
    search_spend(self->run, run.work);
}

/* The symmetries that two of them generate, with a bit for each. They are told apart by where they
 * take a cell that lies on no axis. */
static unsigned subgroup(const symmetries *mirrors, unsigned one, unsigned other)
{
    const size_t probe = symmetry_cell_at(mirrors, 0, 1);
    unsigned members = 0;
    for (unsigned word = 0; word < 16; word++) {
        size_t cell = probe;
        for (unsigned letter = 0; letter < 4; letter++) {
            cell = symmetry_move_cell(mirrors, word >> letter & 1 ? one : other, cell);
            for (unsigned i = 0; i < symmetry_count(mirrors); i++)
                members |= (unsigned)(symmetry_move_cell(mirrors, i, probe) == cell) << i;
        }
    }
    return members;
}

void seed_improve(coset *solutions, search *run)
{
    const symmetries *mirrors = &solutions->mirrors;
    search_space *space = &solutions->space;
    const size_t basis_size = solutions->dimension * space->size;
    uint8_t *basis = search_need(run, blocks_new(basis_size + space->size));
    bool is_tried[1 << MOST_SYMMETRIES] = {0};
    for (unsigned one = 1; basis && one < symmetry_count(mirrors); one++) {
        for (unsigned other = 1; other <= one && !search_is_over(run); other++) {
            const unsigned members = subgroup(mirrors, one, other);
            if (is_tried[members])
                continue;
            is_tried[members] = true;

            narrowing self = {*solutions, basis, run};
            self.kept.mirrors = (symmetries){0};
            self.kept.basis = memcpy(basis, solutions->basis, basis_size);
            self.kept.space.best = memcpy(basis + basis_size, space->best, space->size);
            if (!impose(&self, mirrors, one) || !impose(&self, mirrors, other))
                continue;
            search_kept(&self);
            if (self.kept.space.weight < space->weight) {
                memcpy(space->best, self.kept.space.best, space->size);
                search_set_weight(run, space, self.kept.space.weight);
            }
        }
    }
    free(basis);
}

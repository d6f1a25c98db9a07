#include "pieces.h"

#include "decoder.h"
#include "groups.h"
#include "modular.h"

#include <stdlib.h>

/* Its vectors hold only its own cells: as bits with two states, and otherwise as digits. The
 * memory of its best solution goes on with the generators, the classes and the orders. */
typedef struct piece {
    union {
        search_space space;
        coset bits;
        modular_coset digits;
    };
    uint32_t cell_count;
    uint16_t cells[];
} piece;

/* Copies a piece's cells out of a whole vector, and returns their weight. */
static uint64_t gather(const piece *self, bool as_bits, const uint8_t *whole, uint8_t *vector)
{
    uint64_t weight = 0;
    for (uint32_t i = 0; i < self->cell_count; i++) {
        const uint8_t digit = whole[self->cells[i]];
        vector[as_bits ? i / 8 : i] |= as_bits ? digit << i % 8 : digit;
        weight += digit;
    }
    return weight;
}

/* Returns NULL if memory is short. */
static piece *piece_new(const linear *system, const uint8_t *classes, const group *part,
                        walsh *transform)
{
    const bool as_bits = system->modulus == 2;
    const uint32_t count = part->row_count;
    const size_t size = whole_blocks(as_bits ? (part->column_count + 7) / 8 : part->column_count);
    piece *self = malloc(sizeof *self + part->column_count * sizeof *self->cells);
    uint8_t *best = blocks_new((1 + count + CLASS_COUNT) * size + count);
    if (!self || !best) {
        free(self);
        free(best);
        return NULL;
    }
    self->cell_count = part->column_count;
    for (uint32_t i = 0; i < part->column_count; i++)
        self->cells[i] = part->columns[i];

    uint8_t *generators = best + size, *class_cells = generators + count * size;
    uint8_t *orders = class_cells + CLASS_COUNT * size;
    for (uint32_t i = 0; i < count; i++) {
        gather(self, as_bits, system->generators[part->rows[i]], generators + i * size);
        orders[i] = system->orders[part->rows[i]];
    }
    for (uint32_t i = 0; classes && as_bits && i < self->cell_count; i++)
        class_cells[classes[self->cells[i]] * size + i / 8] |= 1 << i % 8;
    if (as_bits)
        self->bits =
            (coset){decoder_space, transform, count, generators, classes ? class_cells : NULL};
    else
        self->digits = (modular_coset){modular_space, system->modulus, count, generators, orders};
    self->space.size = size;
    self->space.best = best;
    self->space.weight = gather(self, as_bits, system->solution, best);
    self->space.proven = self->space.weight == 0;
    return self;
}

typedef struct assembly {
    linear *system;
    search_view whole; /* of the system's solution */
    size_t count;
    search_space *spaces[SOLVER_MAX_VARIANT_CELLS];
} assembly;

/* Puts the pieces' solutions back into the whole. */
static void assemble(void *context)
{
    const assembly *self = context;
    for (size_t at = 0; at < self->count; at++) {
        const piece *part = (const piece *)self->spaces[at];
        const uint8_t *best = part->space.best;
        for (uint32_t i = 0; i < part->cell_count; i++)
            self->system->solution[part->cells[i]] =
                self->system->modulus == 2 ? vector_has_cell(best, i) : best[i];
    }
    self->whole.draw(self->whole.context);
}

bool pieces_minimise(linear *system, const uint8_t *classes, search *run)
{
    if (system->generator_count == 0)
        return true;
    if (run->options->goal == SOLVER_GOAL_ANY)
        return false;

    walsh *transform = walsh_new();
    run->out_of_memory = !transform;
    assembly all;
    all.system = system;
    all.whole = run->view;
    all.count = 0;
    groups parts;
    group part;
    groups_init(&parts, system->generators, system->generator_count, system->count);
    while (!run->out_of_memory && groups_next(&parts, &part)) {
        piece *next = piece_new(system, classes, &part, transform);
        if (next)
            all.spaces[all.count++] = &next->space;
        else
            run->out_of_memory = true;
    }

    run->view = (search_view){assemble, &all};
    const bool proven = !run->out_of_memory && search_run(run, all.spaces, all.count);
    assemble(&all);
    run->view = all.whole;
    for (size_t i = 0; i < all.count; i++) {
        free(all.spaces[i]->best);
        free(all.spaces[i]);
    }
    walsh_destroy(transform);
    return proven;
}

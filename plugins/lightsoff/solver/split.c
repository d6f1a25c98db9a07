/* Gauss-Jordan elimination, with the pivots taken from one class for as long as it has any, and
 * then from the opposite one. */
#include "split.h"

#include "sheets.h"

#include <endian.h>

typedef struct elimination {
    const coset *solutions;
    search *run;
    uint8_t *vectors;                         /* the basis, recombined */
    combination recipes[COSET_MOST_COMBINED]; /* of each vector from the basis */
    bool has_pivot[COSET_MOST_COMBINED];
} elimination;

static uint8_t *vector_at(const elimination *self, uint32_t index)
{
    return self->vectors + index * self->solutions->space.size;
}

static const uint8_t *class_cells(const elimination *self, int kind)
{
    return self->solutions->classes + kind * self->solutions->space.size;
}

/* Finds a cell of a class that a vector covers. */
static bool find_cell(const elimination *self, uint32_t index, int kind, size_t *cell)
{
    const uint8_t *vector = vector_at(self, index), *cells = class_cells(self, kind);
    for (size_t at = 0; at < self->solutions->space.size; at += sizeof(uint64_t)) {
        uint64_t covered, wanted;
        memcpy(&covered, vector + at, sizeof covered);
        memcpy(&wanted, cells + at, sizeof wanted);
        if (covered & wanted) {
            *cell = at * 8 + __builtin_ctzll(le64toh(covered & wanted));
            return true;
        }
    }
    return false;
}

static void clear_elsewhere(elimination *self, uint32_t index, size_t cell)
{
    const size_t size = self->solutions->space.size;
    for (uint32_t i = 0; i < self->solutions->dimension; i++) {
        uint8_t *vector = vector_at(self, i);
        if (i == index || !vector_has_cell(vector, cell))
            continue;
        self->run->cpu->add_bits(vector, vector, vector_at(self, index), size);
        self->recipes[i] ^= self->recipes[index];
        search_spend(self->run, addition_work(size));
    }
}

/* Makes a cell the pivot of a vector that covers it and has none yet, if there is one, and lists
 * that. Returns false if the class has too many. */
static bool take_pivot(elimination *self, size_t cell, cell_class *result, uint32_t *members)
{
    for (uint32_t i = 0; i < self->solutions->dimension; i++) {
        if (self->has_pivot[i] || !vector_has_cell(vector_at(self, i), cell))
            continue;
        if (result->rank == CLASS_MOST_RANK)
            return false;
        clear_elsewhere(self, i, cell);
        self->has_pivot[i] = true;
        /* The earliest pivots end up with the highest bits. */
        memmove(members + 1, members, result->rank * sizeof *members);
        memmove(result->pivots + 1, result->pivots, result->rank++ * sizeof *result->pivots);
        members[0] = i;
        result->pivots[0] = cell;
        break;
    }
    return true;
}

/* Gives a class every vector that has no pivot yet but can have one there. Those that are left
 * leave the class alone. For orbits.h, each new pivot brings its images along. Returns false if
 * they are too many. */
static bool take_pivots(elimination *self, int kind, cell_class *result, uint32_t *members)
{
    const symmetries *mirrors = &self->solutions->mirrors;
    for (uint32_t i = 0; i < self->solutions->dimension && !search_is_over(self->run); i++) {
        size_t cell;
        if (self->has_pivot[i] || !find_cell(self, i, kind, &cell))
            continue;
        for (unsigned j = 0; j < symmetry_count(mirrors); j++)
            if (symmetry_move_class(mirrors, j, kind) == (unsigned)kind &&
                !take_pivot(self, symmetry_move_cell(mirrors, j, cell), result, members))
                return false;
    }
    return !search_is_over(self->run);
}

/* Returns false if one of the class's vectors touches the opposite class after all. */
static bool gather_terms(elimination *self, int kind, cell_class *result, const uint32_t *members)
{
    const coset *solutions = self->solutions;
    const uint8_t *cells = class_cells(self, kind), *patterns[CLASS_MOST_RANK];
    const size_t size = solutions->space.size;
    for (uint32_t i = 0; i < result->rank; i++) {
        size_t cell;
        if (find_cell(self, members[i], kind ^ 1, &cell))
            return false;
        uint8_t *vector = vector_at(self, members[i]);
        for (size_t at = 0; at < size; at++)
            vector[at] &= cells[at];
        patterns[i] = vector;
        result->patterns[i] = self->recipes[members[i]];
        result->coverings[i] = coset_covering(solutions, result->pivots[i]);
    }

    walsh_begin(solutions->transform, result->rank);
    if (!walsh_add(solutions->transform, self->run, solutions->space.first, patterns, size))
        return false;
    const walsh_sum sum = walsh_end(solutions->transform);
    result->sum = sum;
    result->sum.terms = search_need(self->run, calloc(sum.count + 1, sizeof *sum.terms));
    if (result->sum.terms)
        sheet_sort_terms(sum.terms, sum.count, result->sum.terms);
    return result->sum.terms;
}

static bool split_side(elimination *self, int first, cell_class classes[CLASS_COUNT])
{
    const coset *solutions = self->solutions;
    memcpy(self->vectors, solutions->basis, solutions->dimension * solutions->space.size);
    for (uint32_t i = 0; i < solutions->dimension; i++) {
        self->recipes[i] = (combination)1 << i;
        self->has_pivot[i] = false;
    }
    uint32_t members[2][CLASS_MOST_RANK] = {0};
    cell_class *one = &classes[first], *other = &classes[first + 1];
    return take_pivots(self, first, one, members[0]) &&
           take_pivots(self, first + 1, other, members[1]) &&
           one->rank + other->rank == solutions->dimension &&
           gather_terms(self, first, one, members[0]) &&
           gather_terms(self, first + 1, other, members[1]);
}

bool split_coset(const coset *solutions, search *run, cell_class classes[CLASS_COUNT])
{
    elimination self = {solutions, run};
    self.vectors = search_need(run, blocks_new(solutions->dimension * solutions->space.size));
    const bool splits =
        self.vectors && split_side(&self, 0, classes) && split_side(&self, 2, classes);
    free(self.vectors);
    return splits;
}

void split_release(cell_class classes[CLASS_COUNT])
{
    for (int i = 0; i < CLASS_COUNT; i++)
        free(classes[i].sum.terms);
}

combination class_combination(const cell_class *self, uint64_t entry)
{
    combination sum = 0;
    for (; entry; entry &= entry - 1)
        sum ^= self->patterns[__builtin_ctzll(entry)];
    return sum;
}

/* Bit i says whether `with` and rows[i] share an odd number of patterns. */
static uint64_t multiply(const combination *rows, uint32_t count, combination with)
{
    uint64_t product = 0;
    for (uint32_t i = 0; i < count; i++) {
        const combination shared = rows[i] & with;
        product |= (uint64_t)__builtin_parityll((uint64_t)shared ^ (uint64_t)(shared >> 64)) << i;
    }
    return product;
}

uint64_t class_signature(const cell_class *self, combination covering)
{
    return multiply(self->patterns, self->rank, covering);
}

uint64_t class_entry(const cell_class *self, combination patterns)
{
    return multiply(self->coverings, self->rank, patterns);
}

#include "orbits.h"

static uint64_t image_of(const entry_map *self, uint64_t entry)
{
    uint64_t image = self->offset;
    for (int i = 0; entry; i++, entry >>= ENTRY_DIGIT_BITS)
        image ^= self->terms[i][entry % ENTRY_DIGIT_VALUES];
    return image;
}

/* The image of a solution presses a cell if the solution presses the place where the symmetry takes
 * that cell. So each pivot of `to` shows what some cell of `from` does. */
static void make_map(entry_map *self, const coset *solutions, unsigned which,
                     const cell_class *from, const cell_class *to)
{
    const uint8_t *first = solutions->space.first;
    self->offset = 0;
    uint64_t effects[CLASS_MOST_RANK] = {0}; /* of each bit of an entry */
    for (uint32_t j = 0; j < to->rank; j++) {
        const size_t cell = symmetry_move_cell(&solutions->mirrors, which, to->pivots[j]);
        const uint64_t signature = class_signature(from, coset_covering(solutions, cell));
        self->offset |=
            (uint64_t)(vector_has_cell(first, cell) ^ vector_has_cell(first, to->pivots[j])) << j;
        for (uint32_t i = 0; i < from->rank; i++)
            effects[i] |= (signature >> i & 1) << j;
    }

    for (int digit = 0; digit < ENTRY_MOST_DIGITS; digit++) {
        uint64_t *terms = self->terms[digit];
        terms[0] = 0;
        for (unsigned value = 1; value < ENTRY_DIGIT_VALUES; value++)
            terms[value] = terms[value & (value - 1)] ^
                           effects[digit * ENTRY_DIGIT_BITS + __builtin_ctz(value)];
    }

    uint64_t unsettled = (1 << SHEET_BITS) - 1;
    for (int i = 0; i < SHEET_BITS; i++)
        unsettled |= effects[i];
    self->settled = ~(UINT64_MAX >> __builtin_clzll(unsettled));
}

void orbits_find(orbits *self, const coset *solutions, const cell_class classes[CLASS_COUNT],
                 unsigned kind)
{
    const symmetries *mirrors = &solutions->mirrors;
    self->source = kind;
    self->count = 0;
    for (unsigned i = 0; i < symmetry_count(mirrors); i++)
        self->source = (unsigned)least_of(self->source, symmetry_move_class(mirrors, i, kind));
    for (unsigned i = 0; i < symmetry_count(mirrors); i++)
        if (symmetry_move_class(mirrors, i, kind) == self->source)
            make_map(&self->maps[self->count++], solutions, i, &classes[self->source],
                     &classes[kind]);
}

unsigned orbits_expand(const orbits *self, uint64_t leader, uint64_t members[MOST_SYMMETRIES])
{
    unsigned count = 0;
    for (unsigned i = 0; i < self->count; i++) {
        members[count] = image_of(&self->maps[i], leader);
        unsigned seen = 0;
        while (members[seen] != members[count])
            seen++;
        count += seen == count;
    }
    return count;
}

bool orbits_judge_sheet(const orbits *self, uint64_t sheet_number, unsigned *rivals)
{
    const uint64_t entry = sheet_number << SHEET_BITS;
    *rivals = 0;
    for (unsigned i = 1; i < self->count; i++) {
        const entry_map *map = &self->maps[i];
        const uint64_t own = entry & map->settled, image = image_of(map, entry) & map->settled;
        if (image < own)
            return false;
        *rivals |= (unsigned)(image == own) << i;
    }
    return true;
}

bool orbits_leads(const orbits *self, unsigned rivals, uint64_t entry)
{
    for (; rivals; rivals &= rivals - 1)
        if (image_of(&self->maps[__builtin_ctz(rivals)], entry) < entry)
            return false;
    return true;
}

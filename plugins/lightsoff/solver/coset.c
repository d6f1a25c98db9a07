#include "coset.h"

combination coset_covering(const coset *self, size_t cell)
{
    combination patterns = 0;
    for (uint32_t i = 0; i < self->dimension; i++)
        patterns |= (combination)vector_has_cell(coset_pattern(self, i), cell) << i;
    return patterns;
}

void coset_take(coset *self, search *run, coset_choice choice)
{
    search_space *space = &self->space;
    const uint64_t weight = space->first_weight - choice.gain;
    if (weight > space->weight)
        return;
    memmove(space->best, space->first, space->size);
    for (uint32_t i = 0; choice.patterns; i++, choice.patterns >>= 1)
        if (choice.patterns & 1)
            run->cpu->add_bits(space->best, space->best, coset_pattern(self, i), space->size);
    search_set_weight(run, space, weight);
}

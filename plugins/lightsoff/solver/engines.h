/* solver.h with a choice of means, so that tests can hold them all to the same answers, and the
 * benchmark can compare them. */
#pragma once

#include "kernels.h"
#include "solver.h"

solver *solver_new_with(const kernels *cpu);

/* From now on it searches as if no board had a symmetry. */
void solver_ignore_symmetry(solver *self);

solver_result solver_solve_variant_with(const kernels *cpu, const solver_variant *variant,
                                        const uint8_t *cells, const solver_options *options,
                                        uint8_t *presses);

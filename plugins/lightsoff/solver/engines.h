/* solver.h with a choice of kernels, so that tests can hold every cpu_level to the same answers. */
#pragma once

#include "kernels.h"
#include "solver.h"

solver *solver_new_with(const kernels *cpu);

solver_result solver_solve_variant_with(const kernels *cpu, const solver_variant *variant,
                                        const uint8_t *cells, const solver_options *options,
                                        uint8_t *presses);

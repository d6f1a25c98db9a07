#pragma once

#include <puzzled/plugin.h>

#include "jetpack/pilot.h"

/* Makes a field from the job's seed and options, and writes it. */
puzzled_outcome generate_job(const puzzled_job *job, pilot *solver);

/* Fills a field whose obstacles leave a hidden flight free. That flight starts and ends with the
 * jetpack off, so the field is solvable under all options. */
void generate_field(uint16_t *open, size_t columns, int start, double density, uint64_t seed);

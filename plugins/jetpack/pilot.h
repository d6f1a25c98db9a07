/* Finds a flight with the fewest operations: sweeps back over the field, then follows the plan. */
#pragma once

#include "common/cpu.h"
#include "jetpack/field.h"

typedef struct pilot pilot;

/* When to fire on the very first move. */
typedef enum { LAUNCH_IF_BETTER, LAUNCH_IF_FORCED } launch;

/* NULL if there is no memory. Every level finds the same flights. */
pilot *pilot_new(cpu_level level);
void pilot_destroy(pilot *self);

/* The field's start must be free. The flight lives until the next call. False if there is no
 * memory. */
bool pilot_fly(pilot *self, const field *course, finish ending, launch start, flight *result);

/* The table of `compare`: a row for each plugin, and one for the best of all. */
#pragma once

#include "scores.h"

void summary_print(const scores *all, FILE *stream);

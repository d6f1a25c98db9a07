/* Draws, as SVG, how many files each plugin solves within a given time for each. */
#pragma once

#include "scores.h"

void plot_write(FILE *file, const scores *all);

#pragma once

#include "common/writer.h"
#include "rules.h"

/* Writes a board without holes, and what its presses do, as a game ID of Flip. */
puzzled_outcome flip_write(writer *out, const rules *game, const board *lights);

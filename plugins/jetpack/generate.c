#include "jetpack/generate.h"

#include "common/rng.h"

/* Stretches of three moves on average carry the flight over the field's whole height. */
enum { MEAN_STRETCH = 3 };

void generate_field(uint16_t *open, size_t columns, double density, uint64_t seed)
{
    double chance = density * FIELD_ROWS / (FIELD_ROWS - 1);
    rng random = {seed};
    int height = 0;
    bool powered = false;
    for (size_t column = 0; column < columns; column++) {
        unsigned mask = 1U << height;
        for (int row = 0; row < FIELD_ROWS; row++)
            mask |= (unsigned)!rng_chance(&random, chance) << row;
        open[column] = (uint16_t)mask;

        powered ^= rng_below(&random, MEAN_STRETCH) == 0;
        if (column == 0 || column + 2 == columns)
            powered = false;
        height = powered ? height_above(height) : height_below(height);
    }
}

/* The kit's options and random numbers are those of the bundled plugins, under public names. */
#include <puzzled/kit.h>

#include "common/option.h"
#include "common/rng.h"

puzzled_outcome puzzled_option_integer(const puzzled_job *job, const char *name, int64_t least,
                                       int64_t most, int64_t *value)
{
    return option_signed(job, name, least, most, value);
}

puzzled_outcome puzzled_option_number(const puzzled_job *job, const char *name, double least,
                                      double most, double *value)
{
    return option_number(job, name, least, most, value);
}

puzzled_outcome puzzled_option_boolean(const puzzled_job *job, const char *name, bool *value)
{
    return option_boolean(job, name, value);
}

puzzled_outcome puzzled_option_choice(const puzzled_job *job, const char *name,
                                      const char *const *choices, int *value)
{
    return option_choice(job, name, choices, value);
}

uint32_t puzzled_random_below(puzzled_random *random, uint32_t bound)
{
    rng inner = {random->state};
    uint32_t number = rng_below(&inner, bound);
    random->state = inner.state;
    return number;
}

bool puzzled_random_chance(puzzled_random *random, double probability)
{
    rng inner = {random->state};
    bool happens = rng_chance(&inner, probability);
    random->state = inner.state;
    return happens;
}

void puzzled_random_shuffle(puzzled_random *random, int *numbers, uint32_t count)
{
    for (; count > 1; count--) {
        uint32_t other = puzzled_random_below(random, count);
        int last = numbers[count - 1];
        numbers[count - 1] = numbers[other];
        numbers[other] = last;
    }
}

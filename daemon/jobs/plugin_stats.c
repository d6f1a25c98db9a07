#include "jobs/plugin_stats.h"

const uint64_t histogram_bounds_us[HISTOGRAM_BOUNDS] = {
    10,     30,     100,     300,     1000,     3000,     10000,     30000,
    100000, 300000, 1000000, 3000000, 10000000, 30000000, 300000000,
};

void histogram_add(histogram *self, uint64_t microseconds)
{
    size_t bucket = 0;
    while (bucket < HISTOGRAM_BOUNDS && microseconds > histogram_bounds_us[bucket])
        bucket++;
    self->counts[bucket]++;
    self->sum_us += microseconds;
}

#include "host/cpu_meter.h"

#include <sys/resource.h>

static nanos cpu_time_of(int who)
{
    struct rusage used = {0};
    getrusage(who, &used);
    return (used.ru_utime.tv_sec + used.ru_stime.tv_sec) * SECOND +
           (used.ru_utime.tv_usec + used.ru_stime.tv_usec) * MICROSECOND;
}

nanos cpu_meter_read(cpu_meter *self, nanos now)
{
    nanos before = self->total;
    self->total = cpu_time_of(RUSAGE_SELF) + cpu_time_of(RUSAGE_CHILDREN) + self->unreaped;
    self->read_at = now;
    return self->total > before ? self->total - before : 0;
}

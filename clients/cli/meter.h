/* One line of progress at the foot of a terminal, for work that takes a while. */
#pragma once

#include <stdbool.h>

typedef struct meter {
    bool enabled; /* the standard error is a terminal that can redraw a line */
    bool visible;
    double started;
    double drawn;
} meter;

/* Seconds on the monotonic clock. */
double seconds_now(void);

meter meter_start(void);

/* Draws the line, unless it is too soon for that. A negative fraction is unknown. */
void meter_draw(meter *self, const char *label, double fraction, const char *note);

/* Call it before printing anything else. */
void meter_erase(meter *self);

#include "jetpack/picture.h"

#include <stdio.h>

static void add_flight(picture *self, const flight *route)
{
    self->has_flight = true;
    for (size_t i = 0; i < route->operations; i++) {
        for (size_t move = route->switches[2 * i]; move < route->switches[2 * i + 1]; move++)
            self->powered[move] = true;
    }
    for (size_t move = self->course->start.column; move + 1 < self->course->columns; move++) {
        int from = self->heights[move];
        self->heights[move + 1] = self->powered[move] ? height_above(from) : height_below(from);
    }
    snprintf(self->caption, sizeof self->caption, "%zu operation%s", route->steps,
             route->steps == 1 ? "" : "s");
}

static void add_wall(picture *self, size_t wall)
{
    const field *course = self->course;
    self->reached[course->start.column] = (uint16_t)(1U << course->start.height);
    for (size_t column = course->start.column + 1; column < wall; column++)
        self->reached[column] = heights_after(self->reached[column - 1]) & course->open[column];
    self->has_wall = true;
    self->wall = wall < course->columns ? wall : course->columns - 1;
    snprintf(self->caption, sizeof self->caption, "No flight reaches column %zu%s", self->wall + 1,
             wall < course->columns ? "" : " with the jetpack off");
}

void picture_compose(picture *self, const field *course, const flight *route)
{
    *self = (picture){.course = course};
    self->heights[course->start.column] = (uint8_t)course->start.height;
    if (!route)
        snprintf(self->caption, sizeof self->caption, "%zu column%s", course->columns,
                 course->columns == 1 ? "" : "s");
    else if (route->exists)
        add_flight(self, route);
    else
        add_wall(self, route->wall);
}

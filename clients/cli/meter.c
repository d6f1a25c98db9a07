#include "meter.h"

#include "console.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define ERASE_TO_END "\033[K"
#define WRAP_OFF "\033[?7l"
#define WRAP_ON "\033[?7h"

static const double QUIET_SECONDS = 0.5;
static const double REDRAW_SECONDS = 0.08;

enum { BAR_WIDTH = 20 };

double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

meter meter_start(void)
{
    const char *terminal = getenv("TERM");
    bool is_dumb = terminal && strcmp(terminal, "dumb") == 0;
    return (meter){.enabled = isatty(STDERR_FILENO) && !is_dumb, .started = seconds_now()};
}

static void draw_bar(double fraction)
{
    fputc('[', stderr);
    for (int i = 1; i <= BAR_WIDTH; i++)
        fputc(i <= fraction * BAR_WIDTH ? '#' : '.', stderr);
    fprintf(stderr, "] %3.0f%%  ", floor(fraction * 100));
}

void meter_draw(meter *self, const char *label, double fraction, const char *note)
{
    double now = seconds_now();
    if (!self->enabled || now < self->started + QUIET_SECONDS || now < self->drawn + REDRAW_SECONDS)
        return;
    /* A job that the shell has put in the background must not draw over the prompt. */
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    if (foreground > 0 && foreground != getpgrp())
        return;

    char *safe_label = printable(label);
    char *safe_note = printable(note);
    fputs("\r" WRAP_OFF, stderr); /* a line that wrapped could not be redrawn */
    if (fraction >= 0)
        draw_bar(fmin(fraction, 1));
    fprintf(stderr, "%.1f s  %s  %s" ERASE_TO_END WRAP_ON, now - self->started, safe_label,
            safe_note);
    fflush(stderr);
    free(safe_label);
    free(safe_note);
    self->visible = true;
    self->drawn = now;
}

void meter_erase(meter *self)
{
    if (self->visible) {
        fputs("\r" ERASE_TO_END, stderr);
        fflush(stderr);
    }
    self->visible = false;
}

#include "amounts.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

amount_text number_text(double number, const char *otherwise)
{
    amount_text text;
    snprintf(text.chars, sizeof text.chars, "%.15g", number);
    if (!isfinite(number))
        snprintf(text.chars, sizeof text.chars, "%s", otherwise);
    else if (strtod(text.chars, NULL) != number)
        snprintf(text.chars, sizeof text.chars, "%.17g", number);
    return text;
}

amount_text bytes_text(uint64_t bytes)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB"};
    double amount = (double)bytes;
    size_t unit = 0;
    for (; amount >= 1024 && unit + 1 < sizeof units / sizeof *units; unit++)
        amount /= 1024;
    amount_text text;
    snprintf(text.chars, sizeof text.chars, "%.4g %s", amount, units[unit]);
    return text;
}

amount_text span_text(double seconds)
{
    amount_text text;
    if (seconds < 0.9995)
        snprintf(text.chars, sizeof text.chars, "%.3gms", seconds * 1000);
    else if (seconds < 60)
        snprintf(text.chars, sizeof text.chars, "%.3gs", seconds);
    else if (seconds < 3600)
        snprintf(text.chars, sizeof text.chars, "%dm%02ds", (int)seconds / 60, (int)seconds % 60);
    else
        snprintf(text.chars, sizeof text.chars, "%.0fh%02dm", floor(seconds / 3600),
                 (int)fmod(seconds / 60, 60));
    return text;
}

/* Numbers as text. Use it as bytes_text(n).chars, which lives until the end of the statement. */
#pragma once

#include <stdint.h>

typedef struct amount_text {
    char chars[32];
} amount_text;

/* Exact, and as JSON spells it. `otherwise` stands for a number that is not finite. */
amount_text number_text(double number, const char *otherwise);

/* Rounded, for people: "1.5 MiB", and "35ms", "2.5s" or "4m10s". */
amount_text bytes_text(uint64_t bytes);
amount_text span_text(double seconds);

/* Numbers as people type them on a command line. Each function takes the whole string or fails. */
#pragma once

#include "base/clock.h"

#include <stdbool.h>

bool parse_count(const char *string, int base, uint64_t *count);

/* Bytes, or with K, M or G (also KiB, MiB, GiB), up to 1024 GiB. */
bool parse_bytes(const char *string, uint64_t *bytes);

/* Seconds, perhaps with a fraction, or with s or ms; up to what 32 bits of milliseconds hold. */
bool parse_seconds(const char *string, nanos *span);

/* The same, or with m, h or d for minutes, hours or days; up to a hundred years. */
bool parse_period(const char *string, nanos *span);

typedef struct bytes_text {
    char chars[24];
} bytes_text;

/* As in "512K", "1.5G" or "100 bytes". The text lasts until the end of the statement. */
bytes_text format_bytes(uint64_t bytes);

#include "base/amount.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct unit {
    const char *suffix;
    double scale;
} unit;

bool parse_count(const char *string, int base, uint64_t *count)
{
    char *end;
    errno = 0;
    *count = strtoull(string, &end, base);
    return isdigit((unsigned char)*string) && !*end && errno == 0;
}

static bool parse_scaled(const char *string, const unit *units, double most, double *amount)
{
    char *end;
    double number = strtod(string, &end);
    if (end == string || end > string + strspn(string, "0123456789."))
        return false;
    while (units->suffix && strcasecmp(end, units->suffix) != 0)
        units++;
    *amount = number * units->scale + 0.5;
    return units->suffix && *amount < most + 1;
}

bool parse_bytes(const char *string, uint64_t *bytes)
{
    static const unit units[] = {{"", 1},         {"K", 0x1p10}, {"KiB", 0x1p10}, {"M", 0x1p20},
                                 {"MiB", 0x1p20}, {"G", 0x1p30}, {"GiB", 0x1p30}, {NULL}};
    double amount;
    if (!parse_scaled(string, units, 0x1p40, &amount))
        return false;
    *bytes = (uint64_t)amount;
    return true;
}

static bool parse_milliseconds(const char *string, const unit *units, double most, nanos *span)
{
    double milliseconds;
    if (!parse_scaled(string, units, most, &milliseconds))
        return false;
    *span = (nanos)milliseconds * MILLISECOND;
    return true;
}

bool parse_seconds(const char *string, nanos *span)
{
    static const unit units[] = {{"", 1000}, {"s", 1000}, {"ms", 1}, {NULL}};
    return parse_milliseconds(string, units, UINT32_MAX, span);
}

bool parse_period(const char *string, nanos *span)
{
    static const unit units[] = {{"", 1000},    {"s", 1000},    {"ms", 1}, {"m", 60e3},
                                 {"h", 3600e3}, {"d", 86400e3}, {NULL}};
    return parse_milliseconds(string, units, 36525 * 86400e3, span);
}

bytes_text format_bytes(uint64_t bytes)
{
    static const char *const suffixes[] = {" bytes", "K", "M", "G"};
    size_t power = 0;
    double amount = (double)bytes;
    for (; amount >= 1024 && power < 3; power++)
        amount /= 1024;
    bytes_text text;
    snprintf(text.chars, sizeof text.chars, "%.4g%s", amount, suffixes[power]);
    return text;
}

/* What the fuzz targets of the daemon share. */
#pragma once

#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistr.h>

/* Unlike assert, it stays in an optimised build. */
#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0                                                                         \
                 : (warnx("%s:%d: %s", __FILE__, __LINE__, #condition), fflush(stderr), abort()))

static inline bool is_text(const char *string)
{
    return !u8_check((const uint8_t *)string, strlen(string));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

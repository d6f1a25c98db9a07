/* A whole file in memory. */
#pragma once

#include <stddef.h>

typedef struct input {
    char *data; /* for the caller to free */
    size_t size;
} input;

/* Reads a file, or for "-" the standard input. Returns 0 or an errno, which is EFBIG as soon as it
 * is plain that there are more than `limit` bytes. */
int input_read(input *self, const char *path, size_t limit);

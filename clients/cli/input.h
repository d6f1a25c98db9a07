/* The files that the command line names, where "-" is the standard input. */
#pragma once

#include <puzzled/client.h>

typedef struct input {
    char *data; /* for the caller to free */
    size_t size;
} input;

/* Returns a descriptor to close, or -1 with errno. */
int input_open(const char *path);

/* As messages name it. */
const char *input_name(const char *path);

/* Without its folder, and "stdin" for "-". */
const char *input_plain_name(const char *path);

/* Reads a whole file. Returns 0 or an errno, which is EFBIG as soon as it
 * is plain that there are more than `limit` bytes. */
int input_read(input *self, const char *path, size_t limit);

/* The status and the message, for the caller to free, for an error of input_read. */
char *input_explain(const char *path, int error, puzzled_client_status *status);

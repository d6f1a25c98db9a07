/* Reads a file or a pipe line by line, in bounded memory, and never waits for input.
 * A line ends with LF, CRLF or CR, or with the file. A byte order mark is dropped. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum line_state {
    LINE_READY,
    LINE_TOO_LONG, /* it has been skipped */
    LINE_WAITING,  /* until the descriptor is readable */
    LINE_ENDED,
} line_state;

/* Zero it, and set `fd`. */
typedef struct line_reader {
    int fd;
    uint64_t number; /* of the latest line, from 1 */
    int error;       /* after LINE_ENDED: the errno of a read that failed, or 0 */

    char *buffer;
    size_t capacity;
    size_t start;   /* of the next line */
    size_t scanned; /* it has no end before here */
    size_t end;
    bool after_cr;
    bool is_skipping;
    bool has_ended;
} line_reader;

/* The line is without its end, and lives until the next call. */
line_state line_reader_next(line_reader *self, size_t max_size, const char **line, size_t *size);

/* Leaves the descriptor open. */
void line_reader_close(line_reader *self);

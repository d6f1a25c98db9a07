#include "line_reader.h"

#include "console.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { READ_SIZE = 64 * 1024 };

/* Turns every line end in what has just been read into LF, and returns the new size. */
static size_t unify_line_ends(line_reader *self, char *bytes, size_t size)
{
    if (!self->after_cr && !memchr(bytes, '\r', size))
        return size;
    size_t kept = 0;
    for (size_t i = 0; i < size; i++) {
        char next = bytes[i];
        if (next != '\n' || !self->after_cr)
            bytes[kept++] = (char)(next == '\r' ? '\n' : next);
        self->after_cr = next == '\r';
    }
    return kept;
}

static void make_room(line_reader *self)
{
    if (self->start > 0) {
        memmove(self->buffer, self->buffer + self->start, self->end - self->start);
        self->scanned -= self->start;
        self->end -= self->start;
        self->start = 0;
    }
    if (self->capacity - self->end < READ_SIZE) {
        self->capacity = 2 * (self->end + READ_SIZE);
        self->buffer = allocated(realloc(self->buffer, self->capacity));
    }
}

/* Returns false if nothing has come yet. */
static bool read_more(line_reader *self)
{
    if (poll(&(struct pollfd){self->fd, POLLIN}, 1, 0) <= 0)
        return false;
    make_room(self);
    ssize_t count = read(self->fd, self->buffer + self->end, READ_SIZE);
    if (count < 0 && (errno == EAGAIN || errno == EINTR))
        return false;
    if (count > 0) {
        self->end += unify_line_ends(self, self->buffer + self->end, (size_t)count);
        return true;
    }
    self->has_ended = true;
    self->error = count < 0 ? errno : 0;
    if (count == 0 && (self->end > 0 || self->is_skipping))
        self->buffer[self->end++] = '\n';
    return true;
}

static char *find_line_end(line_reader *self)
{
    char *found = self->scanned < self->end
                      ? memchr(self->buffer + self->scanned, '\n', self->end - self->scanned)
                      : NULL;
    self->scanned = found ? (size_t)(found + 1 - self->buffer) : self->end;
    return found;
}

line_state line_reader_next(line_reader *self, size_t max_size, const char **line, size_t *size)
{
    char *line_end;
    while (!(line_end = find_line_end(self))) {
        self->is_skipping |= self->end - self->start > max_size;
        if (self->is_skipping)
            self->start = self->end;
        if (self->has_ended)
            return LINE_ENDED;
        if (!read_more(self))
            return LINE_WAITING;
    }
    *line = self->buffer + self->start;
    *size = (size_t)(line_end - *line);
    self->start = self->scanned;
    self->number++;
    /* On any line, since files may have been joined. */
    size_t mark = strlen(BYTE_ORDER_MARK);
    if (*size >= mark && memcmp(*line, BYTE_ORDER_MARK, mark) == 0) {
        *line += mark;
        *size -= mark;
    }
    bool is_too_long = self->is_skipping || *size > max_size;
    self->is_skipping = false;
    return is_too_long ? LINE_TOO_LONG : LINE_READY;
}

void line_reader_close(line_reader *self)
{
    free(self->buffer);
}

#include "common/writer.h"

#include <stdarg.h>
#include <stdio.h>

/* Large enough that calls to the host do not show, and small enough for its smallest buffers. */
enum { CHUNK_SIZE = 4096 };

void writer_flush(writer *self)
{
    if (self->start)
        self->job->host->commit(self->job, (size_t)(self->at - self->start));
    self->start = self->at = self->end = NULL;
}

void writer_refill(writer *self, size_t size)
{
    writer_flush(self);
    if (size < CHUNK_SIZE)
        size = CHUNK_SIZE;
    self->start = self->at = self->job->host->reserve(self->job, size);
    self->end = self->start + size;
}

char *put_long_number(char *at, uint64_t number)
{
    char digits[NUMBER_ROOM];
    size_t first = sizeof digits;
    do
        digits[--first] = (char)('0' + number % 10);
    while (number /= 10);
    return mempcpy(at, digits + first, sizeof digits - first);
}

void writer_print(writer *self, const char *format, ...)
{
    for (size_t needed = 1;;) {
        char *at = writer_room(self, needed);
        size_t room = (size_t)(self->end - at);
        va_list arguments;
        va_start(arguments, format);
        size_t size = (size_t)vsnprintf(at, room, format, arguments);
        va_end(arguments);
        if (size < room) {
            self->at += size;
            return;
        }
        needed = size + 1;
    }
}

#include "table.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <uniwidth.h>

enum { MOST_PADDED = 40 }; /* but for the first column, one long cell does not widen all rows */

table table_start(const char *headings)
{
    table self = {0};
    for (const char *at = headings; *at; at += *at == '\t') {
        size_t length = strcspn(at, "\t");
        table_add(&self, "%.*s", (int)length, at);
        at += length;
    }
    self.columns = self.count;
    return self;
}

void table_add(table *self, const char *format, ...)
{
    if (self->count == self->capacity) {
        self->capacity = 2 * self->capacity + 16;
        self->cells = allocated(reallocarray(self->cells, self->capacity, sizeof *self->cells));
    }
    char *text;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    self->cells[self->count++] = printable(allocated(length < 0 ? NULL : text));
    free(text);
}

static int width_of(const char *cell)
{
    return u8_strwidth((const uint8_t *)cell, "UTF-8");
}

void table_print(table *self, FILE *stream)
{
    int *widths = allocated(calloc(self->columns, sizeof *widths));
    for (size_t i = 0; i < self->count; i++) {
        size_t column = i % self->columns;
        int width = width_of(self->cells[i]);
        widths[column] = MAX(widths[column], column ? MIN(width, MOST_PADDED) : width);
    }
    int gap = 0;
    for (size_t i = 0; i < self->count; i++) {
        const char *cell = self->cells[i];
        fprintf(stream, "%*s%s", *cell ? gap : 0, "", cell);
        gap = MAX(widths[i % self->columns] - width_of(cell), 0) + 2 + (*cell ? 0 : gap);
        if ((i + 1) % self->columns == 0) {
            fputc('\n', stream);
            gap = 0;
        }
        free(self->cells[i]);
    }
    free(widths);
    free(self->cells);
}

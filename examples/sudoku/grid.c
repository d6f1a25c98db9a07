#include "grid.h"

#include <stdio.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

typedef struct reader {
    const puzzled_job *job;
    puzzled_input input;
    uint64_t line, column;
    int cells, cells_in_line, rows;
} reader;

static puzzled_outcome refuse(const reader *self, const char *found, const char *expected)
{
    return self->job->host->fail_at(self->job, PUZZLED_INVALID_INPUT, self->input, self->line,
                                    self->column, "found %s, expected %s", found, expected);
}

/* A line with a cell too few would shift all the others, and so make another puzzle. */
static puzzled_outcome end_line(reader *self)
{
    int count = self->cells_in_line;
    if (count != 0 && count != SIDE && count != CELLS) {
        char found[32];
        snprintf(found, sizeof found, "%d cell%s in the line", count, count == 1 ? "" : "s");
        return refuse(self, found, self->rows ? "9" : "9 or 81");
    }
    self->rows += count > 0;
    self->cells_in_line = 0;
    return PUZZLED_OK;
}

static puzzled_outcome take(reader *self, grid *into, char symbol)
{
    if (symbol == '\n')
        return end_line(self);
    if (symbol && strchr(" \t\r,|-+", symbol))
        return PUZZLED_OK;
    if (!symbol || !strchr("0123456789._", symbol)) {
        char quoted[] = {'\'', symbol, '\'', '\0'};
        bool is_printable = symbol >= ' ' && symbol <= '~';
        return refuse(self, is_printable ? quoted : "a stray character", "a digit or '.'");
    }
    if (self->cells == CELLS)
        return refuse(self, "more than 81 cells", "the end");
    into->cells[self->cells++] = symbol == '.' || symbol == '_' ? 0 : (uint8_t)(symbol - '0');
    self->cells_in_line++;
    return PUZZLED_OK;
}

puzzled_outcome grid_read(grid *self, const puzzled_job *job, puzzled_input input,
                          const char **format)
{
    const char *at = input == PUZZLED_IN_PUZZLE ? job->puzzle : job->answer;
    const char *end = at + (input == PUZZLED_IN_PUZZLE ? job->puzzle_size : job->answer_size);
    if (strncmp(at, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        at += strlen(BYTE_ORDER_MARK);

    reader text = {.job = job, .input = input, .line = 1, .column = 1};
    for (; at < end; at++) {
        puzzled_outcome outcome = take(&text, self, *at);
        if (outcome != PUZZLED_OK)
            return outcome;
        text.line += *at == '\n';
        text.column = *at == '\n' ? 1 : text.column + 1;
    }
    puzzled_outcome outcome = end_line(&text);
    if (outcome == PUZZLED_OK && text.cells < CELLS)
        return refuse(&text, "the end", "nine rows");
    *format = text.rows == 1 ? "line" : "grid";
    return outcome;
}

void grid_write(const grid *self, const puzzled_job *job, const char *format)
{
    if (*job->output_format)
        format = job->output_format;
    int width = strcmp(format, "line") == 0 ? CELLS : SIDE;
    char text[CELLS + SIDE], *at = text;
    for (int cell = 0; cell < CELLS; cell++) {
        *at++ = ".123456789"[self->cells[cell]];
        if ((cell + 1) % width == 0)
            *at++ = '\n';
    }
    job->host->set_format(job, format);
    job->host->write(job, text, (size_t)(at - text));
}

#include "solver_log.h"

#include "console.h"

#include <inttypes.h>

static void end_line(solver_log *self)
{
    bool has_cr = self->size > 0 && self->line[self->size - 1] == '\r';
    console_write(stderr, self->line, self->size - has_cr);
    fputc('\n', stderr);
    self->size = 0;
}

void solver_log_show(solver_log *self, const puzzled_client_log *piece)
{
    if (piece->missed > 0) {
        solver_log_finish(self);
        complain(EXIT_OK, "%" PRIu64 " bytes of the log are left out", piece->missed);
    }
    for (size_t i = 0; i < piece->size; i++) {
        if (piece->data[i] == '\n' || self->size == sizeof self->line)
            end_line(self);
        if (piece->data[i] != '\n')
            self->line[self->size++] = piece->data[i];
    }
}

void solver_log_finish(solver_log *self)
{
    if (self->size > 0)
        end_line(self);
}

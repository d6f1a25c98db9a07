/* batch: a job for each line of JSON. */
#include "commands.h"
#include "input.h"
#include "job_line.h"
#include "line_reader.h"
#include "pipeline.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

/* JSON spells a line end in two bytes, so a line may be twice as long as its request. */
enum { LINE_PER_REQUEST = 2, LEAST_LINE_LIMIT = 1 << 20, MOST_LINE_LIMIT = 1 << 30 };

typedef struct job_file {
    line_reader lines;
    job_line parser;
} job_file;

static bool is_blank(const char *line, size_t size)
{
    while (size > 0 && (line[size - 1] == ' ' || line[size - 1] == '\t'))
        size--;
    return size == 0;
}

static source_state next_line(void *state, job *next, size_t max_bytes)
{
    job_file *self = state;
    size_t limit = MIN(LINE_PER_REQUEST * max_bytes + LEAST_LINE_LIMIT, MOST_LINE_LIMIT);
    const char *line;
    size_t size;
    line_state found;
    do
        found = line_reader_next(&self->lines, limit, &line, &size);
    while (found == LINE_READY && is_blank(line, size));
    if (found == LINE_WAITING || found == LINE_ENDED)
        return found == LINE_WAITING ? SOURCE_WAITING : SOURCE_ENDED;

    next->about.line = self->lines.number;
    if (found == LINE_READY)
        job_line_read(&self->parser, next, line, size);
    else if (max_bytes > 0)
        job_refuse(next, PUZZLED_STATUS_TOO_LARGE,
                   "longer than %zu bytes, which is too long for the daemon's --max-request",
                   limit);
    return SOURCE_READY;
}

exit_status command_batch(session *daemon, const arguments *args)
{
    const char *path = args->operands.count > 0 ? args->operands.items[0] : "-";
    job_file self = {.lines.fd = input_open(path)};
    if (self.lines.fd < 0)
        return complain(EXIT_USAGE, "%s: %s", path, strerror(errno));
    puzzled_client_request defaults = job_request(PUZZLED_CLIENT_SOLVE, args);
    defaults.plugin = NULL;
    job_line_init(&self.parser, &defaults);
    daemon->json = true;

    exit_status status =
        pipeline_run(daemon, &(source){next_line, &self, self.lines.fd, .is_stream = true});
    if (self.lines.error)
        status = worse(
            status, complain(EXIT_USAGE, "%s: %s", input_name(path), strerror(self.lines.error)));
    job_line_close(&self.parser);
    line_reader_close(&self.lines);
    close(self.lines.fd);
    return status;
}

#include "job_log.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum { BUFFER_SIZE = 64 * 1024, TAIL_SIZE = 720, TAIL_LINES = 10 };

static char buffer[BUFFER_SIZE], tail[TAIL_SIZE];
static size_t buffered, total; /* the last of the total are in `tail` */

void job_log_begin(void)
{
    total = 0;
}

void job_log_add(const char *bytes, size_t size)
{
    for (size_t part; size > 0; bytes += part, size -= part) {
        part = MIN(size, BUFFER_SIZE - buffered);
        memcpy(buffer + buffered, bytes, part);
        if ((buffered += part) == BUFFER_SIZE)
            job_log_flush();
    }
}

void job_log_flush(void)
{
    if (buffered == 0)
        return;
    size_t held = MIN(total, TAIL_SIZE), added = MIN(buffered, TAIL_SIZE);
    size_t kept = MIN(held, TAIL_SIZE - added);
    memmove(tail, tail + held - kept, kept);
    memcpy(tail + kept, buffer + buffered - added, added);
    total += buffered;

    /* A pause can cut a write short. */
    ssize_t count = 0;
    for (size_t done = 0; done < buffered && count >= 0; done += (size_t)count)
        count = TEMP_FAILURE_RETRY(write(STDERR_FILENO, buffer + done, buffered - done));
    buffered = 0;
}

void job_log_tail(error_text *words)
{
    job_log_flush();
    char copy[TAIL_SIZE + 1] = "", *rest = copy;
    for (size_t i = 0; i < MIN(total, TAIL_SIZE); i++)
        copy[i] = (char)(tail[i] ? tail[i] : '?');
    const char *first_end = total > TAIL_SIZE ? strchr(rest, '\n') : NULL;
    if (first_end && first_end[1])
        strsep(&rest, "\n"); /* its start is lost */

    const char *lines[TAIL_LINES];
    size_t count = 0;
    for (char *line; (line = strsep(&rest, "\r\n"));)
        if (*(line += strspn(line, " \t")))
            lines[count++ % TAIL_LINES] = line;
    *words->chars = '\0';
    for (size_t i = count - MIN(count, TAIL_LINES); i < count; i++)
        error_text_append(words, "%s%s", *words->chars ? " | " : "", lines[i % TAIL_LINES]);
}

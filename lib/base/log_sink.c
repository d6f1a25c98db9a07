#include "base/log_sink.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BUFFER_BYTES = 1 << 20, DRAIN_SECONDS = 1 };

static bool is_buffered;
static void (*on_gap)(uint64_t lines);
static _Atomic uint64_t dropped;

/* The thread writes out one buffer while the other fills. The lock covers what follows it. */
static char buffers[2][BUFFER_BYTES];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_lines = PTHREAD_COND_INITIALIZER, is_drained = PTHREAD_COND_INITIALIZER;
static char *filling = buffers[0];
static size_t filled;
static uint64_t gap; /* lines that came after those in `filling`, and found no room */
static bool is_writing;

static void write_lines(const char *lines, size_t size)
{
    while (size > 0) {
        ssize_t count = write(STDERR_FILENO, lines, size);
        if (count > 0) {
            lines += count;
            size -= (size_t)count;
        } else if (errno == EAGAIN) { /* another process has set O_NONBLOCK */
            poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            break;
        }
    }
    for (size_t i = 0; i < size; i++)
        dropped += lines[i] == '\n';
}

/* A pipe keeps a write of up to PIPE_BUF bytes whole, so other writers do not split our lines. */
static void write_in_pieces(const char *lines, size_t size)
{
    while (size > 0) {
        const char *last = size > PIPE_BUF ? memrchr(lines, '\n', PIPE_BUF) : NULL;
        size_t piece = last ? (size_t)(last + 1 - lines) : size;
        write_lines(lines, piece);
        lines += piece;
        size -= piece;
    }
}

static void *write_out(void *unused)
{
    pthread_mutex_lock(&lock);
    for (;;) {
        while (filled == 0) {
            is_writing = false;
            pthread_cond_broadcast(&is_drained);
            pthread_cond_wait(&has_lines, &lock);
        }
        const char *lines = filling;
        size_t size = filled;
        uint64_t missed = gap;
        filling = buffers[filling == buffers[0]];
        filled = gap = 0;
        is_writing = true;

        pthread_mutex_unlock(&lock);
        if (missed > 0)
            on_gap(missed);
        write_in_pieces(lines, size);
        pthread_mutex_lock(&lock);
    }
    return unused;
}

void log_sink_start(void (*report_gap)(uint64_t lines))
{
    struct stat status;
    if (fstat(STDERR_FILENO, &status) != 0 || S_ISREG(status.st_mode))
        return;
    on_gap = report_gap;

    /* The thread must not take the signals that the daemon reads from a descriptor. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t writer;
    is_buffered = pthread_create(&writer, NULL, write_out, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void log_sink_put(const char *line, size_t size)
{
    if (!is_buffered) {
        write_lines(line, size);
        return;
    }
    pthread_mutex_lock(&lock);
    if (gap == 0 && size <= BUFFER_BYTES - filled) {
        memcpy(filling + filled, line, size);
        filled += size;
    } else {
        gap++;
        dropped++;
    }
    pthread_mutex_unlock(&lock);
    pthread_cond_signal(&has_lines);
}

void log_sink_drain(void)
{
    struct timespec end;
    clock_gettime(CLOCK_MONOTONIC, &end);
    end.tv_sec += DRAIN_SECONDS;
    pthread_mutex_lock(&lock);
    while ((filled > 0 || is_writing) &&
           pthread_cond_clockwait(&is_drained, &lock, CLOCK_MONOTONIC, &end) == 0)
        continue;
    pthread_mutex_unlock(&lock);
}

uint64_t log_sink_dropped(void)
{
    return dropped;
}

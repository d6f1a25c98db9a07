#include "input.h"

#include "console.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int read_all(input *self, int fd, size_t limit)
{
    struct stat info;
    size_t expected = fstat(fd, &info) == 0 && S_ISREG(info.st_mode) ? (size_t)info.st_size : 0;
    if (expected > limit)
        return EFBIG;
    for (size_t capacity = 0;;) {
        if (self->size == capacity) {
            capacity = capacity ? 2 * capacity : expected + BUFSIZ;
            self->data = allocated(realloc(self->data, capacity));
        }
        ssize_t count = read(fd, self->data + self->size, capacity - self->size);
        if (count <= 0)
            return count < 0 ? errno : 0;
        self->size += (size_t)count;
        if (self->size > limit)
            return EFBIG;
    }
}

int input_open(const char *path)
{
    if (strcmp(path, "-") != 0)
        return open(path, O_RDONLY | O_CLOEXEC);
    if (isatty(STDIN_FILENO))
        complain(EXIT_OK, "reading from the terminal; end with Ctrl-D");
    return fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
}

const char *input_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "<stdin>" : path;
}

const char *input_plain_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "stdin" : basename(path);
}

int input_read(input *self, const char *path, size_t limit)
{
    *self = (input){0};
    int fd = input_open(path);
    if (fd < 0)
        return errno;
    int error = read_all(self, fd, limit);
    close(fd);
    return error;
}

char *input_explain(const char *path, int error, puzzled_client_status *status)
{
    *status = error == EFBIG ? PUZZLED_STATUS_TOO_LARGE : PUZZLED_STATUS_BAD_REQUEST;
    return formatted("%s: %s", input_name(path),
                     error == EFBIG
                         ? "larger than the daemon's --max-request, which `puzzlectl ping` shows"
                         : strerror(error));
}

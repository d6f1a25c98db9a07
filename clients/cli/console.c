#include "console.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unictype.h>
#include <unistd.h>
#include <unistr.h>

void console_open(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
    static char output[64 * 1024]; /* what a pipe holds */
    setvbuf(stdout, output, isatty(STDOUT_FILENO) ? _IOLBF : _IOFBF, sizeof output);
    setvbuf(stderr, NULL, _IOLBF, 0);
}

exit_status console_flush(void)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return EXIT_OK;
    clearerr(stdout);
    return complain(EXIT_TROUBLE, "cannot write the standard output: %s", strerror(errno));
}

static bool is_layout(const char *text, size_t size)
{
    return text[0] == '\n' || text[0] == '\t' || (size > 1 && memcmp(text, "\r\n", 2) == 0);
}

static void write_escaped(FILE *stream, const char *text, size_t size, bool keep_layout)
{
    for (size_t at = 0; at < size;) {
        ucs4_t character;
        int length = u8_mbtoucr(&character, (const uint8_t *)text + at, size - at);
        if (length > 0 &&
            (!uc_is_cntrl(character) || (keep_layout && is_layout(text + at, size - at)))) {
            fwrite(text + at, 1, (size_t)length, stream);
            at += (size_t)length;
        } else {
            fprintf(stream, "\\x%02x", (unsigned char)text[at++]);
        }
    }
}

void console_write(FILE *stream, const char *text, size_t size)
{
    write_escaped(stream, text, size, true);
}

__attribute__((format(printf, 2, 0))) static void write_line(FILE *stream, const char *format,
                                                             va_list args)
{
    char *line;
    int length = vasprintf(&line, format, args);
    write_escaped(stream, allocated(length < 0 ? NULL : line), (size_t)length, false);
    fputc('\n', stream);
    free(line);
}

void console_line(FILE *stream, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    if (stream == stderr)
        fflush(stdout);
    write_line(stream, format, args);
    va_end(args);
}

exit_status complain(exit_status status, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    fflush(stdout);
    fputs("puzzlectl: ", stderr);
    write_line(stderr, format, args);
    va_end(args);
    return status;
}

char *printable(const char *text)
{
    char *copy = NULL;
    size_t size;
    FILE *stream = allocated(open_memstream(&copy, &size));
    write_escaped(stream, text, strlen(text), false);
    fclose(stream);
    return allocated(copy);
}

char *formatted(const char *format, ...)
{
    char *text;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    return allocated(length < 0 ? NULL : text);
}

void *allocated(void *memory)
{
    if (!memory) {
        fputs("puzzlectl: out of memory\n", stderr);
        exit(EXIT_TROUBLE);
    }
    return memory;
}

/* Printing. Text from a daemon, a plugin or a file name may hold anything, so all of it goes
 * through here, where control characters and bytes that are not UTF-8 become \xNN. */
#pragma once

#include <stddef.h>
#include <stdio.h>

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

typedef enum exit_status {
    EXIT_OK = 0,
    EXIT_NO = 1,      /* a definite no */
    EXIT_USAGE = 2,   /* the command or its input is at fault */
    EXIT_TROUBLE = 3, /* there is no verdict */
} exit_status;

static inline exit_status worse(exit_status a, exit_status b)
{
    return a > b ? a : b;
}

/* Makes a closed standard stream fail as one, where else it would become the next descriptor that
 * the program opens. Call it first. */
void console_open(void);

/* Flushes the standard output, and complains if a write has failed since the last call. */
exit_status console_flush(void);

/* Writes text of any number of lines. Line ends and tabs pass. */
void console_write(FILE *stream, const char *text, size_t size);

/* Writes exactly one line, and ends it. */
void console_line(FILE *stream, const char *format, ...) PRINTF_LIKE(2);

/* Writes "puzzlectl: ..." as a line of the standard error, and returns `status`. */
exit_status complain(exit_status status, const char *format, ...) PRINTF_LIKE(2);

/* The text as console_line would write it, for the caller to free. */
char *printable(const char *text);

/* As sprintf, for the caller to free. */
char *formatted(const char *format, ...) PRINTF_LIKE(1);

/* Returns its argument, or exits with a message if that is NULL. */
void *allocated(void *memory);

/* Short texts for people: messages, reasons and notes. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define VPRINTF_LIKE(format_at) __attribute__((format(printf, format_at, 0)))

enum { ERROR_TEXT_SIZE = 1001 };

/* Always ends with a NUL. What does not fit is cut off between two characters. */
typedef struct error_text {
    char chars[ERROR_TEXT_SIZE];
} error_text;

void error_text_set(error_text *self, const char *format, ...) PRINTF_LIKE(2);
void error_text_vset(error_text *self, const char *format, va_list args) VPRINTF_LIKE(2);
void error_text_append(error_text *self, const char *format, ...) PRINTF_LIKE(2);

/* Sets the text and returns false, for `return refuse(why, ...)`. */
bool refuse(error_text *why, const char *format, ...) PRINTF_LIKE(2);

/* Turns every byte that is not UTF-8 into '?'. Python and JavaScript reject a whole protobuf
 * message for one such byte, and protobuf-c does not look. */
void utf8_mend(char *bytes, size_t size);

#include "base/error_text.h"

#include <stdio.h>
#include <string.h>
#include <unistr.h>

/* Ends a text that is full, and drops a last character that only partly fits. */
static void cut(error_text *self)
{
    self->chars[ERROR_TEXT_SIZE - 1] = '\0';
    size_t last = ERROR_TEXT_SIZE - 2;
    while (last > ERROR_TEXT_SIZE - 5 && (self->chars[last] & 0xc0) == 0x80)
        last--;
    if (u8_check((const uint8_t *)self->chars + last, ERROR_TEXT_SIZE - 1 - last))
        self->chars[last] = '\0';
}

VPRINTF_LIKE(3)
static void print_at(error_text *self, size_t start, const char *format, va_list args)
{
    self->chars[start] = '\0';
    int length = vsnprintf(self->chars + start, ERROR_TEXT_SIZE - start, format, args);
    if (length >= 0 && start + (size_t)length >= ERROR_TEXT_SIZE)
        cut(self);
}

/* Plugins mostly pass a finished string, and printf is slow enough to show in a small job. */
void error_text_vset(error_text *self, const char *format, va_list args)
{
    if (strcmp(format, "%s") != 0) {
        print_at(self, 0, format, args);
        return;
    }
    const char *text = va_arg(args, const char *);
    if (!memccpy(self->chars, text ? text : "(null)", '\0', ERROR_TEXT_SIZE))
        cut(self);
}

void error_text_set(error_text *self, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    print_at(self, 0, format, args);
    va_end(args);
}

void error_text_append(error_text *self, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    print_at(self, strlen(self->chars), format, args);
    va_end(args);
}

bool refuse(error_text *why, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    print_at(why, 0, format, args);
    va_end(args);
    return false;
}

void utf8_mend(char *bytes, size_t size)
{
    const uint8_t *end = (const uint8_t *)bytes + size;
    for (const uint8_t *at = (const uint8_t *)bytes; (at = u8_check(at, (size_t)(end - at)));)
        bytes[at - (const uint8_t *)bytes] = '?';
}

#include "base/text.h"

#include <stdio.h>
#include <string.h>
#include <unistr.h>

VPRINTF_LIKE(3) static void print_at(text *self, size_t start, const char *format, va_list args)
{
    self->chars[start] = '\0';
    int length = vsnprintf(self->chars + start, TEXT_SIZE - start, format, args);
    if (length < 0 || start + (size_t)length < TEXT_SIZE)
        return;

    /* The cut may have split the last character. */
    size_t last = TEXT_SIZE - 2;
    while (last > TEXT_SIZE - 5 && (self->chars[last] & 0xc0) == 0x80)
        last--;
    if (u8_check((const uint8_t *)self->chars + last, TEXT_SIZE - 1 - last))
        self->chars[last] = '\0';
}

void text_vset(text *self, const char *format, va_list args)
{
    print_at(self, 0, format, args);
}

void text_set(text *self, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    print_at(self, 0, format, args);
    va_end(args);
}

void text_append(text *self, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    print_at(self, strlen(self->chars), format, args);
    va_end(args);
}

bool refuse(text *why, const char *format, ...)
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

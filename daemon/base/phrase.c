#include "base/phrase.h"

#include <stdio.h>
#include <string.h>
#include <unistr.h>

/* Ends a phrase that is full, and drops a last character that only partly fits. */
static void cut(phrase *self)
{
    self->chars[PHRASE_SIZE - 1] = '\0';
    size_t last = PHRASE_SIZE - 2;
    while (last > PHRASE_SIZE - 5 && (self->chars[last] & 0xc0) == 0x80)
        last--;
    if (u8_check((const uint8_t *)self->chars + last, PHRASE_SIZE - 1 - last))
        self->chars[last] = '\0';
}

VPRINTF_LIKE(3) static void print_at(phrase *self, size_t start, const char *format, va_list args)
{
    self->chars[start] = '\0';
    int length = vsnprintf(self->chars + start, PHRASE_SIZE - start, format, args);
    if (length >= 0 && start + (size_t)length >= PHRASE_SIZE)
        cut(self);
}

/* Plugins mostly pass a finished string, and printf is slow enough to show in a small job. */
void phrase_vset(phrase *self, const char *format, va_list args)
{
    if (strcmp(format, "%s") != 0) {
        print_at(self, 0, format, args);
        return;
    }
    const char *text = va_arg(args, const char *);
    if (!memccpy(self->chars, text ? text : "(null)", '\0', PHRASE_SIZE))
        cut(self);
}

void phrase_set(phrase *self, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    print_at(self, 0, format, args);
    va_end(args);
}

void phrase_append(phrase *self, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    print_at(self, strlen(self->chars), format, args);
    va_end(args);
}

bool refuse(phrase *why, const char *format, ...)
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

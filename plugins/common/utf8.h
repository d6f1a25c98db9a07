#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <unistr.h>

/* The size in bytes of the character at `at`, and its code point. 0 if the bytes are not UTF-8.
 * It reads nothing past a NUL. */
static inline size_t utf8_decode(const char *at, uint32_t *code)
{
    *code = 0;
    int size = *at ? u8_strmbtouc(code, (const uint8_t *)at) : 1;
    return size > 0 ? (size_t)size : 0;
}

/* Whether a byte is in a character, but not its first. */
static inline bool utf8_continues(char byte)
{
    return ((unsigned char)byte & 0xC0) == 0x80;
}

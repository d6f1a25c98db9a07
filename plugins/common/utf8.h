/* Characters, through libunistring. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <unictype.h>
#include <unistr.h>

enum { UTF8_MAX_SIZE = 4 };

/* The size in bytes of the character at `at`, and its code point. 0 if the bytes are not UTF-8.
 * It reads nothing past a NUL. */
static inline size_t utf8_decode(const char *at, uint32_t *code)
{
    *code = (unsigned char)*at;
    if (*code < 0x80)
        return 1;
    *code = 0;
    int size = u8_strmbtouc(code, (const uint8_t *)at);
    return size > 0 ? (size_t)size : 0;
}

/* Whether a byte is in a character, but not its first. */
static inline bool utf8_continues(char byte)
{
    return ((unsigned char)byte & 0xC0) == 0x80;
}

/* Any kind of space, with the two of no width that web pages put between symbols. */
static inline bool utf8_is_blank(uint32_t code)
{
    return code == 0x200B || code == 0xFEFF ||
           uc_is_general_category_withtable(code, UC_CATEGORY_MASK_Zs);
}

static inline bool utf8_is_letter(uint32_t code)
{
    return code < 0x80 ? (code | 0x20) - 'a' < 26
                       : uc_is_general_category_withtable(code, UC_CATEGORY_MASK_L);
}

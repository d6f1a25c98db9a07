#include "common/symbol.h"

#include <unigbrk.h>

#include "common/utf8.h"

enum { ZERO_WIDTH_JOINER = 0x200D, LAST_CODE_POINT = 0x10FFFF, MAX_CODE_POINTS = 16 };

static bool is_variation_selector(uint32_t code)
{
    return code >= 0xFE00 && code <= 0xFE0F;
}

static bool is_flag_letter(uint32_t code)
{
    return code >= 0x1F1E6 && code <= 0x1F1FF;
}

/* uc_is_grapheme_break sees only two code points, so it knows neither that flag letters go in
 * pairs nor that a joiner binds the emoji after it. */
static bool continues(uint32_t previous, uint32_t next, int count)
{
    if (next < 0x80)
        return false;
    if (is_flag_letter(next))
        return count == 1 && is_flag_letter(previous);
    return previous == ZERO_WIDTH_JOINER || !uc_is_grapheme_break(previous, next);
}

uint32_t symbol_take_wide(const char **at)
{
    uint32_t symbol, next;
    size_t size = utf8_decode(*at, &symbol);
    *at += size ? size : 1;
    uint32_t previous = symbol;
    for (int count = 1; symbol && count < MAX_CODE_POINTS; count++, previous = next) {
        size = utf8_decode(*at, &next);
        if (!continues(previous, next, count))
            break;
        *at += size;
        if (!is_variation_selector(next))
            symbol = (symbol * 0x9E3779B1 + next) | 1U << 31;
    }
    return symbol;
}

bool symbol_is_possible(uint32_t symbol)
{
    if (symbol > LAST_CODE_POINT)
        return true;
    uint32_t invisible = UC_CATEGORY_MASK_Cc | UC_CATEGORY_MASK_Cf | UC_CATEGORY_MASK_Z;
    return !uc_is_general_category_withtable(symbol, invisible) && !is_variation_selector(symbol) &&
           !symbol_is_among(symbol, U",;/|[]\"");
}

#include "read/opening.h"

#include "common/json_input.h"
#include "common/symbol.h"
#include "common/try.h"
#include "read/flip.h"
#include "read/pbm.h"
#include "read/symbols.h"

static format shown_at(const char *at)
{
    if (pbm_starts(at))
        return FORMAT_PBM;
    return flip_starts(at) ? FORMAT_FLIP : json_input_starts(at) ? FORMAT_JSON : FORMAT_NONE;
}

static bool is_no_grid(const char *at)
{
    return shown_at(at) != FORMAT_NONE;
}

static bool is_no_grid_answer(const char *at)
{
    return is_no_grid(at) || text_starts_word(at, "IMPOSSIBLE");
}

static bool names_any(const notation *style, const uint32_t *list)
{
    return (style->on || style->hole) &&
           (symbol_is_among(style->on, list) || symbol_is_among(style->hole, list));
}

puzzled_outcome opening_read(text *source, const puzzled_job *job, puzzled_input input,
                             const notation *style, uint8_t states, heading *skipped, format *shown)
{
    TRY(text_open(source, job, input));
    source->has_bracket_cells = names_any(style, U"(){}");
    source->has_dash_cells = names_any(style, U"-0.");
    *skipped = (heading){0};
    *shown = FORMAT_NONE;
    /* A seed of Flip, 5x5#1, holds no word either. */
    if (heading_is_absent(source) && !flip_starts(source->at))
        return PUZZLED_OK;
    *shown = shown_at(text_skip_space(source->at));
    /* With letters for both options and a third for off, a row would pass for a title. */
    if (*shown != FORMAT_NONE || (symbol_is_letter(style->on) && symbol_is_letter(style->hole)))
        return PUZZLED_OK;

    uint32_t possible[SYMBOLS_LIST_SIZE];
    symbols_list(&(symbols){states, .hole = style->hole}, possible);
    symbols_list_add(possible, style->on);
    heading_clues clues = {possible, input == PUZZLED_IN_PUZZLE ? is_no_grid : is_no_grid_answer,
                           style->on, style->hole};
    TRY(heading_skip(skipped, source, &clues));
    *shown = shown_at(text_skip_space(source->at));
    return PUZZLED_OK;
}

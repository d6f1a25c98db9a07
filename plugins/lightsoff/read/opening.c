#include "read/opening.h"

#include "common/json_input.h"
#include "common/try.h"
#include "read/flip.h"
#include "read/pbm.h"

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

puzzled_outcome opening_read(text *source, const puzzled_job *job, puzzled_input input,
                             const notation *style, uint8_t states, titles *skipped, format *shown)
{
    TRY(text_open(source, job, input));
    *skipped = (titles){0};
    *shown = shown_at(text_skip_space(source->at));
    if (*shown != FORMAT_NONE)
        return PUZZLED_OK;
    alphabet symbols = notation_alphabet(style, states);
    TRY(titles_skip(skipped, source, &symbols, NULL,
                    input == PUZZLED_IN_PUZZLE ? is_no_grid : is_no_grid_answer));
    *shown = shown_at(text_skip_space(source->at));
    return PUZZLED_OK;
}

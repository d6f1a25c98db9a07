#include "read/opening.h"

#include <string.h>

#include "common/try.h"

static const char *skip_digits(const char *at)
{
    while (text_is_digit(*at))
        at++;
    return at;
}

static bool starts_netpbm(const char *at)
{
    return at[0] == 'P' && text_is_digit(at[1]) && strchr(" \t\r\n#", at[2]);
}

/* WxH: and then no space, which a title would have. */
static bool starts_flip(const char *at)
{
    const char *cross = skip_digits(at);
    if (cross == at || (*cross != 'x' && *cross != 'X'))
        return false;
    const char *colon = skip_digits(cross + 1);
    return colon > cross + 1 && *colon == ':' && (unsigned char)colon[1] > ' ';
}

static format shown_by(const char *at)
{
    while (text_is_blank(*at) || *at == '\r' || *at == '\n')
        at++;
    return starts_netpbm(at) ? FORMAT_PBM : starts_flip(at) ? FORMAT_FLIP : FORMAT_NONE;
}

/* A Flip ID has enough letters to be a title, and so has a PBM's first line with a comment. The
 * search for titles must therefore see nothing below the first such line. */
static puzzled_outcome skip_titles(text *source)
{
    text ahead = *source, above = *source;
    ahead.quiet = true;
    puzzled_outcome outcome = text_skip_titles(&ahead);
    if (outcome == PUZZLED_OK && ahead.at == source->at)
        return PUZZLED_OK;

    text_line line;
    for (text scan = *source; scan.at < ahead.at && text_next_line(&scan, &line);) {
        if (shown_by(line.start) != FORMAT_NONE) {
            above.end = line.end + strspn(line.end, " \t\r\n");
            break;
        }
    }
    TRY(text_skip_titles(&above));
    source->at = above.at;
    return PUZZLED_OK;
}

puzzled_outcome opening_read(text *source, const puzzled_job *job, puzzled_input input, bool titles,
                             format *shown)
{
    TRY(text_open(source, job, input));
    *shown = shown_by(source->at);
    if (*shown != FORMAT_NONE || !titles)
        return PUZZLED_OK;
    const char *start = source->at;
    TRY(skip_titles(source));
    if (source->at != start)
        *shown = shown_by(source->at);
    return PUZZLED_OK;
}

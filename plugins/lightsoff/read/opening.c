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
    at = text_skip_space(at);
    return starts_netpbm(at) ? FORMAT_PBM : starts_flip(at) ? FORMAT_FLIP : FORMAT_NONE;
}

static size_t count_of(char c, text_line line)
{
    size_t count = 0;
    for (const char *at = line.start; at < line.end; at++)
        count += *at == c;
    return count;
}

/* Whether a line is a row like the one below it, but for a word in one cell, as in "#DIV/0!,0,1".
 * Two fields with a blank between them, as in "Level 1", are given the benefit of the doubt. */
static bool is_spoiled_row(text_line line, text_line below)
{
    if (!text_is_separated(below))
        return false;
    char separator = below.start[below.start[1] == '"' ? 2 : 1];
    size_t gaps = count_of(separator, below), cells = 0;
    if (count_of(separator, line) != gaps || (separator == ' ' && gaps < 2))
        return false;
    for (const char *at = line.start; at < line.end; at++) {
        bool alone = (at == line.start || text_parts_cells(at[-1])) &&
                     (at + 1 == line.end || at[1] == separator || at[1] == '"');
        cells += alone && *at != separator && (text_is_digit(*at) || strchr(".-_*#", *at));
    }
    return cells >= gaps;
}

/* A Flip ID has enough letters to be a title, and so have a PBM's first line with a comment and a
 * spoiled row. The search for titles must therefore see nothing below the first such line. */
static puzzled_outcome skip_titles(text *source)
{
    text ahead = *source, above = *source;
    ahead.quiet = true;
    puzzled_outcome outcome = text_skip_titles(&ahead);
    if (outcome == PUZZLED_OK && ahead.at == source->at)
        return PUZZLED_OK;

    text scan = *source;
    text_line line, below;
    for (text_next_line(&scan, &line); line.start < ahead.at; line = below) {
        text_next_line(&scan, &below);
        if (shown_by(line.start) != FORMAT_NONE || is_spoiled_row(line, below)) {
            above.end = below.start - below.quoted;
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

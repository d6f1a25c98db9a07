#include "common/heading_words.h"

#include <string.h>
#include <strings.h>

#include "common/scanner.h"
#include "common/utf8.h"

/* The end of the word at a place if it is on a list, in either case. Otherwise NULL. */
static const char *listed_word_end(const char *at, const char *const *list)
{
    const char *end = at;
    while ((signed char)*end > 0 && utf8_is_letter((uint8_t)*end))
        end++;
    for (size_t size = (size_t)(end - at); *list; list++) {
        if (strlen(*list) == size && strncasecmp(at, *list, size) == 0)
            return end;
    }
    return NULL;
}

bool heading_announces_cells(text_line line)
{
    static const char *const labels[] = {"input", "output", "board", "grid",
                                         "field", "answer", NULL};
    const char *end = listed_word_end(line.start, labels);
    return end && strchr(":=", *text_skip_blanks(end));
}

const char *heading_size_end(const char *at)
{
    const char *cross = text_skip_blanks(text_skip_digits(at));
    if (*at < '1' || *at > '9' || *cross != 'x')
        return NULL;
    const char *second = text_skip_blanks(cross + 1);
    return text_is_digit(*second) ? text_skip_digits(second) : NULL;
}

const char *heading_count_end(const char *at, const char **number)
{
    enum { MAX_NUMBER_SIZE = sizeof "2021-10-11" - 1 };
    static const char *const words[] = {
        "board", "case",   "date", "day",   "example", "game",    "id",      "level", "moves",
        "no",    "number", "of",   "par",   "presses", "problem", "puzzle",  "round", "sample",
        "score", "seed",   "size", "stage", "steps",   "test",    "version", "world", NULL};
    const char *end = listed_word_end(at, words);
    if (!end)
        return NULL;
    *number = end + strspn(end, " \t\"#:=,;._-");
    for (end = text_skip_digits(*number); *end && strchr("./-", *end) && text_is_digit(end[1]);)
        end = text_skip_digits(end + 1);
    /* Only a size has two numbers. "test 1 0" is a row with a word for a cell. */
    const char *next = end + strspn(end, " \t\",;");
    if (text_is_digit(*next) && strncasecmp(at, "size", 4) != 0)
        return NULL;
    end = text_is_digit(*next) ? text_skip_digits(next) : end;
    return end > *number && end - *number <= MAX_NUMBER_SIZE ? end : NULL;
}

bool heading_is_above_square(text grid)
{
    size_t width = scanner_first_width(grid), rows = 0;
    for (text_line line; rows <= width && text_next_line(&grid, &line);)
        rows++;
    return rows == width && rows > 0;
}

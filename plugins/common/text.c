#include "common/text.h"

#include <locale.h>
#include <stdlib.h>
#include <strings.h>

#include "common/utf8.h"

/* Without a BOM, these encodings show by a NUL in each of their first two characters. */
static bool is_utf16_or_utf32(const char *data, size_t size)
{
    if (memcmp(data, "\xFF\xFE", 2) == 0 || memcmp(data, "\xFE\xFF", 2) == 0)
        return true;
    return size >= 4 && (!data[0] || !data[1]) && (!data[2] || !data[3] || !data[0]);
}

static void begin(text *self, const char *data, size_t size)
{
    self->start = self->at = memcmp(data, "\xEF\xBB\xBF", 3) == 0 ? data + 3 : data;
    self->end = data + size;
    self->newline = memchr(data, '\n', size) ? '\n' : '\r';
}

puzzled_outcome text_open(text *self, const puzzled_job *job, puzzled_input input)
{
    const char *data = input == PUZZLED_IN_PUZZLE ? job->puzzle : job->answer;
    size_t size = input == PUZZLED_IN_PUZZLE ? job->puzzle_size : job->answer_size;
    *self = (text){job, input};
    begin(self, data, size);
    if (is_utf16_or_utf32(data, size))
        return text_fail(self, PUZZLED_INVALID_INPUT, self->start,
                         "found UTF-16, UTF-32 or binary data, expected UTF-8 text; "
                         "save the file as UTF-8");
    return PUZZLED_OK;
}

void text_open_option(text *self, const puzzled_job *job, const char *name, const char *copy)
{
    *self = (text){job, PUZZLED_IN_PUZZLE, name};
    begin(self, copy, strlen(copy));
}

size_t text_wide_blank_size(const char *at)
{
    uint32_t code;
    size_t size = utf8_decode(at, &code);
    return utf8_is_blank(code) ? size : 0;
}

text_line text_trimmed(const char *start, const char *end)
{
    start = text_skip_blanks(start);
    while (end > start && !text_is_visible(end[-1])) {
        const char *last = end - 1;
        while (last > start && end - last < UTF8_MAX_SIZE && utf8_continues(*last))
            last--;
        if (*last != '\r' && *last != '\n' && text_blank_size(last) != (size_t)(end - last))
            break;
        end = last;
    }
    return (text_line){start < end ? start : end, end};
}

/* The size of a mark or of an empty pair of quotes at a place, or 0. */
static size_t padding_size(const char *at)
{
    return text_is_mark(*at) ? 1 : at[0] == '"' && at[1] == '"' ? 2 : 0;
}

text_line text_unpadded(text_line line)
{
    line = text_trimmed(line.start, line.end);
    for (size_t size; line.start < line.end && (size = padding_size(line.start));)
        line = text_trimmed(line.start + size, line.end);
    while (line.start < line.end) {
        size_t size = line.end[-1] == '"' && text_line_size(line) > 1 ? 2 : 1;
        if (padding_size(line.end - size) != size)
            break;
        line = text_trimmed(line.start, line.end - size);
    }
    return line;
}

bool text_next_raw_line(text *self, text_line *line)
{
    const char *start = self->at;
    if (start >= self->end)
        return false;
    const char *newline = memchr(start, self->newline, (size_t)(self->end - start));
    const char *end = newline ? newline : self->end;
    self->at = newline ? newline + 1 : end;
    while (end > start && end[-1] == '\r')
        end--;
    while (start < end && *start == '\r')
        start++;
    *line = (text_line){start, end};
    return true;
}

bool text_next_line(text *self, text_line *line)
{
    while (text_next_raw_line(self, line)) {
        *line = text_unpadded(*line);
        if (line->start < line->end)
            return true;
    }
    *line = (text_line){self->end, self->end};
    return false;
}

bool text_starts_word(const char *at, const char *word)
{
    size_t size = strlen(word);
    at += *at == '"';
    if (strncasecmp(at, word, size) != 0)
        return false;
    at += size + strspn(at + size, "\",; \t");
    return !*at || *at == '\r' || *at == '\n' || *at == '`';
}

bool text_take_word(text *self, const char *word)
{
    text ahead = *self;
    text_line line;
    if (!text_next_line(&ahead, &line) || !text_starts_word(line.start, word) ||
        text_line_size(line) > strlen(word) + 2)
        return false;
    *self = ahead;
    return true;
}

puzzled_outcome text_numbers(const text *self, text_line line, uint64_t *numbers, size_t count,
                             const char *what)
{
    const char *at = line.start;
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && at < line.end) {
            at = text_skip_blanks(at);
            at = text_skip_blanks(at + text_is_mark(*at));
        }
        at += at < line.end && *at == '"';
        if (at >= line.end || !text_is_digit(*at))
            return text_expected(self, at, "%s", what);
        numbers[i] = text_take_number(&at);
        at += at < line.end && *at == '"';
    }
    return at < line.end ? text_expected(self, text_skip_blanks(at), "only %s on this line", what)
                         : PUZZLED_OK;
}

double text_decimal(const char *at, char **end)
{
    /* glibc has the C locale built in, so this neither allocates nor fails. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    double number = strtod_l(at, end, plain);
    freelocale(plain);
    return number;
}

puzzled_outcome text_expect_end(text *self, const char *what)
{
    text_line line;
    return text_next_line(self, &line) ? text_expected(self, line.start, "%s", what) : PUZZLED_OK;
}

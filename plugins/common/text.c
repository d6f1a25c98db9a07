#include "common/text.h"

#include <string.h>
#include <strings.h>
#include <unicase.h>
#include <unictype.h>

#include "common/try.h"
#include "common/utf8.h"

/* A longer line is a row, and is not searched for letters. */
enum { MAX_TITLE_SIZE = 1000, TITLE_LETTERS = 3, MAX_QUOTED_SIZE = 60 };

/* Without a BOM, these encodings show by a NUL in each of their first two characters. */
static bool is_utf16_or_utf32(const char *data, size_t size)
{
    if (memcmp(data, "\xFF\xFE", 2) == 0 || memcmp(data, "\xFE\xFF", 2) == 0)
        return true;
    return size >= 4 && (!data[0] || !data[1]) && (!data[2] || !data[3] || !data[0]);
}

puzzled_outcome text_open(text *self, const puzzled_job *job, puzzled_input input)
{
    const char *data = input == PUZZLED_IN_PUZZLE ? job->puzzle : job->answer;
    size_t size = input == PUZZLED_IN_PUZZLE ? job->puzzle_size : job->answer_size;
    const char *start = memcmp(data, "\xEF\xBB\xBF", 3) == 0 ? data + 3 : data;
    *self = (text){.job = job, .input = input, .start = start, .end = data + size, .at = start};
    self->newline = memchr(data, '\n', size) ? '\n' : '\r';
    if (is_utf16_or_utf32(data, size))
        return text_fail(self, PUZZLED_INVALID_INPUT, start,
                         "found UTF-16, UTF-32 or binary data, expected UTF-8 text; "
                         "save the file as UTF-8");
    return PUZZLED_OK;
}

static bool take_line(text *self, text_line *line)
{
    bool after_blank = false;
    const char *start = self->at;
    for (; text_is_blank(*start) || *start == '\r' || *start == '\n'; start++)
        after_blank |= *start == self->newline;

    const char *newline = memchr(start, self->newline, (size_t)(self->end - start));
    const char *end = newline ? newline : self->end;
    self->at = newline ? newline + 1 : self->end;
    while (end > start && (text_is_blank(end[-1]) || end[-1] == '\r'))
        end--;
    *line = (text_line){start, end, after_blank};
    if (*start == '"' && end - start >= 2 && end[-1] == '"')
        *line = (text_line){start + 1, end - 1, after_blank, .quoted = true};
    return end > start;
}

bool text_next_line(text *self, text_line *line)
{
    while (take_line(self, line)) {
        if (!self->counted || text_line_size(text_unpadded(*line)) > 0)
            return true;
    }
    return false;
}

bool text_line_is(text_line line, const char *word)
{
    size_t size = strlen(word);
    return text_line_size(line) == size && strncasecmp(line.start, word, size) == 0;
}

static bool is_title(text_line line)
{
    if (text_line_size(line) < TITLE_LETTERS || text_line_size(line) > MAX_TITLE_SIZE)
        return false;
    uint32_t seen[TITLE_LETTERS] = {0};
    size_t count = 0;
    for (const char *at = line.start; at < line.end && count < TITLE_LETTERS; at++) {
        uint32_t code = (unsigned char)*at;
        if (code < 'A' || !utf8_decode(at, &code) || !uc_is_general_category(code, UC_LETTER))
            continue;
        code = uc_tolower(code);
        if (code != seen[0] && code != seen[1])
            seen[count++] = code;
    }
    return count == TITLE_LETTERS;
}

/* A title must not hide another encoding, or whole rows behind a bare carriage return. */
static puzzled_outcome check_title(const text *self, text_line title)
{
    for (const char *at = title.start; at < title.end;) {
        uint32_t code;
        size_t size = utf8_decode(at, &code);
        if (!size || (code < ' ' && code != '\t'))
            return text_expected(self, at, "text in the title");
        at += size;
    }
    return PUZZLED_OK;
}

static void warn_of_titles(const text *self, text_line first, size_t count)
{
    size_t size = text_line_size(first);
    size_t quoted = size < MAX_QUOTED_SIZE ? size : MAX_QUOTED_SIZE;
    while (quoted < size && utf8_continues(first.start[quoted]))
        quoted--;
    const char *cut = quoted < size ? "..." : "";
    const char *input = self->input == PUZZLED_IN_PUZZLE ? "puzzle" : "answer";
    if (count == 1)
        self->job->host->warn(self->job, "skipped the title \"%.*s%s\" above the %s", (int)quoted,
                              first.start, cut, input);
    else
        self->job->host->warn(self->job, "skipped %zu title lines above the %s, from \"%.*s%s\"",
                              count, input, (int)quoted, first.start, cut);
}

puzzled_outcome text_skip_titles(text *self)
{
    text ahead = *self;
    text_line line, first = {0};
    size_t count = 0;
    text_next_line(&ahead, &line);
    while (is_title(line)) {
        if (self->input == PUZZLED_IN_ANSWER && text_line_is(line, "IMPOSSIBLE"))
            break;
        text_line title = line;
        const char *below = ahead.at;
        if (!text_next_line(&ahead, &line))
            break;
        TRY(check_title(self, title));
        self->at = below;
        if (count++ == 0)
            first = title;
    }
    if (count && !self->quiet)
        warn_of_titles(self, first, count);
    return PUZZLED_OK;
}

puzzled_outcome text_expect_end(text *self, const char *what)
{
    text_line line;
    return text_next_line(self, &line) ? text_expected(self, line.start, "%s", what) : PUZZLED_OK;
}

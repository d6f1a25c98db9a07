#include "settings/ini_text.h"

#include "base/alloc.h"

#include <unistr.h>

#define BLANKS " \t"
#define SPACES BLANKS "\f\v"
#define NO_BREAK_SPACE "\xc2\xa0"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

/* "problem #5" is text, and "8G # plenty" has a comment. */
static bool starts_comment(const char *at)
{
    return is_blank(at[-1]) && (*at == ';' || (*at == '#' && (!at[1] || is_blank(at[1]))));
}

/* Returns the quote that closes the one at `open`, or NULL. */
static const char *closing_quote(const char *open)
{
    const char *at = open + 1;
    for (; *at && *at != *open; at++)
        at += *open == '"' && *at == '\\' && at[1];
    return *at ? at : NULL;
}

/* An apostrophe inside a word, as in "Knuth's", opens nothing. */
static bool opens_quote(const char *at)
{
    return *at == '"' || (*at == '\'' && strchr(BLANKS "=:", at[-1]));
}

/* `start` follows the '='. */
static char *trim_value(char *start)
{
    char *end = start;
    for (; *end && !starts_comment(end); end++) {
        const char *close = opens_quote(end) ? closing_quote(end) : NULL;
        end += close ? close - end : 0;
    }
    while (end > start && is_blank(end[-1]))
        end--;
    *end = '\0';
    return start + strspn(start, BLANKS);
}

static bool is_utf8(const char *text)
{
    return !u8_check((const uint8_t *)text, strlen(text));
}

/* Text from a web page can have no-break spaces where it seems to have blanks. */
static bool has_false_blank(const ini_entry *entry)
{
    size_t length = strlen(entry->value), size = strlen(NO_BREAK_SPACE);
    return strstr(entry->key, NO_BREAK_SPACE) || strncmp(entry->value, NO_BREAK_SPACE, size) == 0 ||
           (length > size && strcmp(entry->value + length - size, NO_BREAK_SPACE) == 0);
}

static bool check_entry(const ini_entry *entry, error_text *why)
{
    if (!is_utf8(entry->key) || !is_utf8(entry->value))
        return refuse(why, "it is not UTF-8; save the file as UTF-8");
    return !has_false_blank(entry) ||
           refuse(why, "it has a no-break space (U+00A0); type a plain one");
}

static bool refuse_line(error_text *why)
{
    return refuse(why, "expected KEY = VALUE, [SECTION] or a comment after ';'");
}

static bool is_comment_or_empty(const char *text)
{
    return !*text || *text == ';' || *text == '#';
}

static bool read_section(char *line, ini_entry *entry, error_text *why)
{
    char *close = strchr(line, ']');
    if (!close)
        return refuse_line(why);
    *close = '\0';
    entry->section = line + 1;
    const char *rest = close + 1 + strspn(close + 1, SPACES);
    return is_comment_or_empty(rest) ||
           refuse(why, "found \"%.200s\" after [%.50s]; put it on a line of its own", rest,
                  entry->section);
}

static bool read_entry(char *line, ini_entry *entry, error_text *why)
{
    char *end = line + strcspn(line, "=:");
    if (!*end)
        return refuse_line(why);
    entry->value = trim_value(end + 1);
    while (end > line && strchr(SPACES, end[-1]))
        end--;
    *end = '\0';
    entry->key = line;
    return check_entry(entry, why);
}

/* Ends the first line of `*rest` in place, and moves `*rest` past its LF, CRLF or CR. */
static char *take_line(char **rest)
{
    char *line = *rest, *end = line + strcspn(line, "\r\n");
    *rest = end + (*end == '\r');
    *rest += **rest == '\n';
    *end = '\0';
    return line + strspn(line, SPACES);
}

bool ini_text_read(const char *text, ini_visitor *visit, void *context, error_text *why)
{
    if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        text += strlen(BYTE_ORDER_MARK);
    char *copy = must(strdup(text));
    ini_entry entry = {.section = ""};
    error_text reason;
    bool sound = true;
    for (char *rest = copy; sound && *rest;) {
        char *line = take_line(&rest);
        entry.line++;
        if (*line == '[')
            sound = read_section(line, &entry, &reason);
        else if (!is_comment_or_empty(line))
            sound = read_entry(line, &entry, &reason) && visit(context, &entry, &reason);
    }
    free(copy);
    return sound || refuse(why, "line %u: %s", entry.line, reason.chars);
}

char *ini_text_unquote(char *value)
{
    size_t length = strlen(value);
    if ((*value != '"' && *value != '\'') || strchr(value + 1, *value) != value + length - 1)
        return value;
    value[length - 1] = '\0';
    return value + 1;
}

/* Copies one word to `*out`, and returns what follows it, or NULL if a quote is left open. */
static const char *copy_word(const char *at, char **out)
{
    char quote = 0;
    for (; *at && (quote || !is_blank(*at)); at++) {
        if (*at == '\\' && at[1] && (!quote || (quote == '"' && strchr("\"\\", at[1]))))
            *(*out)++ = *++at;
        else if (*at == quote)
            quote = 0;
        else if (!quote && (*at == '"' || *at == '\''))
            quote = *at;
        else
            *(*out)++ = *at;
    }
    *(*out)++ = '\0';
    return quote ? NULL : at;
}

char **ini_text_split(const char *value)
{
    size_t length = strlen(value), most_words = length / 2 + 2, count = 0;
    char **words = must(calloc(1, most_words * sizeof *words + length + 1));
    char *out = (char *)(words + most_words);
    while (value && *(value += strspn(value, BLANKS))) {
        words[count++] = out;
        value = copy_word(value, &out);
    }
    if (value)
        return words;
    free(words);
    return NULL;
}

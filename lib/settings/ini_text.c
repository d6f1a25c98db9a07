#include "settings/ini_text.h"

#include "base/alloc.h"

#include <ini.h>
#include <unistr.h>

#define BLANKS " \t"
#define NO_BREAK_SPACE "\xc2\xa0"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* inih cuts a line at 200 bytes, cuts a value at " ;" even between quotes, and joins an indented
 * line to the one above, and all three are fixed when the library is built. So it is shown each
 * line without its indent and only up to the '=', and the value is taken from `line`. */
typedef struct reading {
    const char *rest;
    char *line;
    unsigned line_number;
    ini_visitor *visit;
    void *context;
    unsigned refused_line; /* by the visitor, or 0 */
    error_text reason;
} reading;

static char *next_line(char *shown, int room, void *stream)
{
    reading *self = stream;
    if (!*self->rest || self->refused_line)
        return NULL;
    const char *start = self->rest + strspn(self->rest, BLANKS "\f\v");
    const char *end = start + strcspn(start, "\r\n");
    self->rest = end + (*end == '\r');
    self->rest += *self->rest == '\n';
    self->line_number++;
    free(self->line);
    self->line = must(strndup(start, (size_t)(end - start)));
    /* Newer versions of inih take a full buffer for a line that is too long. */
    snprintf(shown, (size_t)room - 1, "%.*s", (int)strcspn(self->line, "=:") + 1, self->line);
    return shown;
}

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

static int take_entry(void *user, const char *section, const char *key, const char *nothing)
{
    (void)nothing;
    reading *self = user;
    char *value = trim_value(self->line + strcspn(self->line, "=:") + 1);
    ini_entry entry = {self->line_number, section, key, value};
    if (check_entry(&entry, &self->reason) && self->visit(self->context, &entry, &self->reason))
        return true;
    self->refused_line = self->line_number;
    return false;
}

bool ini_text_read(const char *text, ini_visitor *visit, void *context, error_text *why)
{
    if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        text += strlen(BYTE_ORDER_MARK);
    reading self = {.rest = text, .visit = visit, .context = context};
    int bad_line = ini_parse_stream(next_line, &self, take_entry, &self);
    free(self.line);
    return bad_line == 0 || refuse(why, "line %d: %s", bad_line,
                                   bad_line == (int)self.refused_line
                                       ? self.reason.chars
                                       : "expected KEY = VALUE, [SECTION] or a comment after ';'");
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

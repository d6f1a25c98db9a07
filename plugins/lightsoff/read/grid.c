#include "read/grid.h"

#include "common/try.h"

puzzled_outcome grid_read_lines(builder *self)
{
    text_line line;
    while (self->shape.rows < self->given_rows && text_next_line(&self->text, &line))
        TRY(builder_add_row(self, line));
    return builder_end(self, self->text.at);
}

static puzzled_outcome read_all_lines(builder *self, text_line line)
{
    do {
        if (line.after_blank && self->shape.rows && !self->given_rows)
            return text_fail(&self->text, PUZZLED_INVALID_INPUT, line.start,
                             "found more after a blank line, which may part two boards; remove "
                             "the blank line, or put a line `rows columns` above the board");
        TRY(builder_add_row(self, line));
    } while (text_next_line(&self->text, &line));
    return builder_end(self, self->text.at);
}

static text_line trimmed(const char *start, const char *end)
{
    while (start < end && text_is_blank(*start))
        start++;
    while (end > start && text_is_blank(end[-1]))
        end--;
    return (text_line){start, end};
}

static puzzled_outcome read_one_line(builder *self, text_line line, char divider)
{
    for (const char *at = line.start; at <= line.end;) {
        const char *end = memchr(at, divider, (size_t)(line.end - at));
        if (!end)
            end = line.end;
        TRY(builder_add_row(self, trimmed(at, end)));
        at = end + 1;
    }
    return builder_end(self, line.end);
}

/* Moves from the end of an array's element to the next one, or to the closing bracket. Between
 * elements stand commas, as in JSON, or only spaces, as NumPy prints them; *kind remembers which.
 */
static puzzled_outcome next_element(const builder *self, const char **at, char *kind)
{
    const char *next = text_skip_space(*at);
    if (*next == ']') {
        *at = next;
        return PUZZLED_OK;
    }
    char found = *next == ',' ? ',' : ' ';
    if ((found == ' ' && next == *at) || (*kind && found != *kind) || next == self->text.end)
        return text_expected(&self->text, next, "%s or ']'", *kind == ' ' ? "a space" : "','");
    *kind = found;
    *at = found == ',' ? text_skip_space(next + 1) : next;
    return **at == ']' ? text_expected(&self->text, *at, "more after the comma") : PUZZLED_OK;
}

/* Moves to a row's closing bracket, if all of its cells are on this line and can be taken the quick
 * way. */
static void pack_array(builder *self, const char **at, char kind)
{
    const char *end = kind && (*at)[1] == kind ? strpbrk(*at, "]\n") : NULL;
    if (end && *end == ']' && builder_pack_row(self, (text_line){*at, end}))
        *at = end;
}

static puzzled_outcome read_inner_array(builder *self, const char **at, char *kind)
{
    if (**at != '[')
        return text_expected(&self->text, *at, "'[' to open row %u", self->shape.rows + 1);
    TRY(builder_begin_row(self, *at));
    *at = text_skip_space(*at + 1);
    pack_array(self, at, *kind);
    while (**at != ']') {
        TRY(builder_add_cell(self, at));
        TRY(next_element(self, at, kind));
    }
    return builder_end_row(self, (*at)++);
}

static puzzled_outcome read_arrays(builder *self, const char *bracket)
{
    const char *at = text_skip_space(bracket + 1);
    char kind = '\0';
    do {
        TRY(read_inner_array(self, &at, &kind));
        TRY(next_element(self, &at, &kind));
    } while (*at != ']');
    self->text.at = at + 1;
    return builder_end(self, at);
}

static puzzled_outcome read_any_layout(builder *self, text_line first)
{
    if (*first.start == '[')
        return read_arrays(self, first.start);
    if (memchr(first.start, '/', text_line_size(first)))
        return read_one_line(self, first, '/');
    if (memchr(first.start, '|', text_line_size(first)))
        return read_one_line(self, first, '|');
    return read_all_lines(self, first);
}

puzzled_outcome grid_read_rest(builder *self)
{
    text_line first;
    if (!text_next_line(&self->text, &first))
        return text_expected(&self->text, first.start, "the first row of a board");
    TRY(read_any_layout(self, first));
    TRY(symbols_settle(&self->symbols, &self->text, first.start));
    return text_expect_end(&self->text, "nothing after the board");
}

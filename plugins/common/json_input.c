#include "common/json_input.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "common/try.h"
#include "common/utf8.h"

enum { MAX_MESSAGE_SIZE = 400, MAX_PATH_SIZE = 200, MAX_FOUND_SIZE = 80 };

/* The closing quote of the string that opens at a place, or the end of the text. */
static const char *find_string_end(const char *at)
{
    for (at++; *(at += strcspn(at, "\"\\")) == '\\' && at[1];)
        at += 2;
    return *at == '\\' ? at + 1 : at;
}

bool json_input_starts(const char *at)
{
    if (*at != '{')
        return false;
    at = text_skip_space(at + 1);
    if (*at != '"')
        return false;
    /* {"11", "10"} is a list, as C and Java write one. */
    at = find_string_end(at);
    at = *at ? text_skip_space(at + 1) : at;
    return *at != ',' && *at != '}';
}

/* Finds where the object ends, and refuses it before Jansson has spent time and memory on it. */
static puzzled_outcome measure(const text *source, const char **end)
{
    size_t values = 0, parts = 0;
    int depth = 0;
    const char *at = source->at;
    do {
        if (*at == '"' || *at == '[' || *at == '{')
            parts++;
        values += *at == ',';
        depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
        if (depth > JSON_INPUT_MAX_DEPTH)
            return text_fail(source, PUZZLED_INVALID_INPUT, at,
                             "found JSON that is nested more than %d deep, which no %s is",
                             JSON_INPUT_MAX_DEPTH, text_name(source));
        if (values >= JSON_INPUT_MAX_VALUES || parts > JSON_INPUT_MAX_PARTS)
            return text_fail(source, PUZZLED_TOO_LARGE, at, JSON_INPUT_TOO_LARGE);
        at = *at == '"' ? find_string_end(at) + 1 : at + 1;
    } while (depth > 0 && at < source->end);
    *end = at < source->end ? at : source->end;
    return PUZZLED_OK;
}

typedef struct {
    const text *source;
    const char *at, *end;
    bool stopped;
} feed;

/* Hands Jansson the text in parts, so that a deadline can end it. */
static size_t feed_parser(void *buffer, size_t size, void *context)
{
    feed *self = context;
    self->stopped = text_should_stop(self->source, self->at);
    size_t left = self->stopped ? 0 : (size_t)(self->end - self->at);
    size = size < left ? size : left;
    memcpy(buffer, self->at, size);
    self->at += size;
    return size;
}

static puzzled_outcome refuse_syntax(const feed *input, const json_error_t *error)
{
    const text *source = input->source;
    if (input->stopped)
        return PUZZLED_STOPPED;
    if (json_error_code(error) == json_error_out_of_memory || !*error->text)
        return PUZZLED_OUT_OF_MEMORY;
    /* The position is that of the byte after the mistake. */
    size_t offset = error->position > 0 ? (size_t)error->position - 1 : 0;
    const char *place =
        offset < (size_t)(input->end - source->at) ? source->at + offset : input->end;
    while (place > source->at && utf8_continues(*place))
        place--;
    bool is_encoding = json_error_code(error) == json_error_invalid_utf8;
    return text_fail(source, PUZZLED_INVALID_INPUT, place, "found a mistake in the JSON: %s%s",
                     error->text, is_encoding ? "; save the file as UTF-8" : "");
}

puzzled_outcome json_input_read(json_node *root, const text *source)
{
    *root = (json_node){.source = source};
    text rest = *source;
    rest.at = text_skip_space(source->at);
    if (*rest.at != '{')
        return text_expected(source, rest.at, "'{' to open a JSON object");
    feed input = {&rest, rest.at};
    TRY(measure(&rest, &input.end));
    const char *after = text_skip_space(input.end);
    if (after < source->end && *after == '{')
        return text_fail(source, PUZZLED_INVALID_INPUT, rest.at,
                         "found several JSON objects, as in JSON Lines, expected one; send each as "
                         "a job of its own, as puzzlectl batch does");
    json_error_t error;
    root->value = json_load_callback(feed_parser, &input, JSON_REJECT_DUPLICATES, &error);
    if (!root->value)
        return refuse_syntax(&input, &error);
    rest.at = input.end;
    puzzled_outcome outcome = text_expect_end(&rest, "nothing after the JSON object");
    if (outcome != PUZZLED_OK)
        json_input_release(root);
    return outcome;
}

void json_input_release(json_node *root)
{
    json_decref(root->value);
    root->value = NULL;
}

/* A node's place among its parent's children. Jansson keeps fields in the order of the text. */
static size_t position_of(const json_node *self)
{
    if (!self->key)
        return self->index;
    size_t position = 0;
    json_t *object = self->parent->value;
    for (void *field = json_object_iter(object);
         strcmp(json_object_iter_key(field), self->key) != 0;
         field = json_object_iter_next(object, field))
        position++;
    return position;
}

/* NOLINTNEXTLINE(misc-no-recursion): nodes are at most JSON_INPUT_MAX_DEPTH deep */
const char *json_place(const json_node *self)
{
    if (!self->parent)
        return text_skip_space(self->source->at);
    const char *at = json_place(self->parent);
    if (!self->value)
        return at;
    at++;
    for (size_t commas = position_of(self), depth = 0; commas > 0; at++) {
        if (*at == '"')
            at = find_string_end(at);
        depth += (size_t)((*at == '[' || *at == '{') - (*at == ']' || *at == '}'));
        commas -= *at == ',' && depth == 0;
    }
    at = text_skip_space(at);
    return self->key ? text_skip_space(strchr(find_string_end(at), ':') + 1) : at;
}

/* NOLINTNEXTLINE(misc-no-recursion): as above */
static void append_path(const json_node *self, char path[MAX_PATH_SIZE])
{
    if (!self->parent)
        return;
    append_path(self->parent, path);
    size_t size = strlen(path);
    if (self->key)
        snprintf(path + size, MAX_PATH_SIZE - size, "%s%.60s", size ? "." : "", self->key);
    else
        snprintf(path + size, MAX_PATH_SIZE - size, "[%zu]", self->index);
}

puzzled_outcome json_fail(const json_node *self, puzzled_outcome outcome, const char *format, ...)
{
    char message[2 * MAX_MESSAGE_SIZE], path[MAX_PATH_SIZE] = "";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    append_path(self, path);
    return text_fail(self->source, outcome, json_place(self), "%s%s%s", path, *path ? ": " : "",
                     message);
}

static const char *describe(const json_t *value, char buffer[MAX_FOUND_SIZE])
{
    if (!value)
        return "no such field";
    if (json_is_object(value))
        return "an object";
    if (json_is_array(value))
        snprintf(buffer, MAX_FOUND_SIZE, "a list of %zu", json_array_size(value));
    else if (json_is_string(value))
        snprintf(buffer, MAX_FOUND_SIZE, "\"%.40s%s\"", json_string_value(value),
                 json_string_length(value) > 40 ? "..." : "");
    else if (json_is_number(value))
        snprintf(buffer, MAX_FOUND_SIZE, "%.15g", json_number_value(value));
    else
        return json_is_null(value) ? "null" : json_is_true(value) ? "true" : "false";
    return buffer;
}

puzzled_outcome json_expected(const json_node *self, const char *format, ...)
{
    char expected[MAX_MESSAGE_SIZE], found[MAX_FOUND_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(expected, sizeof expected, format, arguments);
    va_end(arguments);
    return json_fail(self, PUZZLED_INVALID_INPUT, "found %s, expected %s",
                     describe(self->value, found), expected);
}

puzzled_outcome json_expect_fields(const json_node *self, const char *const *keys)
{
    if (!json_is_object(self->value))
        return json_expected(self, "an object");
    for (void *field = json_object_iter(self->value); field;
         field = json_object_iter_next(self->value, field)) {
        const char *key = json_object_iter_key(field), *const *known = keys;
        while (*known && strcmp(*known, key) != 0)
            known++;
        if (*known)
            continue;
        char list[MAX_MESSAGE_SIZE] = "";
        for (known = keys; *known; known++)
            snprintf(list + strlen(list), sizeof list - strlen(list), "%s%s",
                     known == keys ? "" : ", ", *known);
        json_node stranger = json_field(self, key);
        return json_fail(&stranger, PUZZLED_INVALID_INPUT,
                         "found an unknown field, expected one of %s", list);
    }
    return PUZZLED_OK;
}

puzzled_outcome json_whole(const json_node *self, uint64_t least, uint64_t most, uint64_t *number)
{
    if (!self->value)
        return PUZZLED_OK;
    double value = json_is_boolean(self->value)  ? json_is_true(self->value)
                   : json_is_number(self->value) ? json_number_value(self->value)
                                                 : -1;
    if (value < (double)least || value > (double)most || value != (double)(uint64_t)value)
        return json_expected(self, "a whole number from %" PRIu64 " to %" PRIu64, least, most);
    *number = (uint64_t)value;
    return PUZZLED_OK;
}

puzzled_outcome json_flag(const json_node *self, bool *value)
{
    if (self->value && !json_is_boolean(self->value))
        return json_expected(self, "true or false");
    *value = self->value ? json_is_true(self->value) : *value;
    return PUZZLED_OK;
}

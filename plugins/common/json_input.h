/* The format "json": a job's input as one object, which Jansson parses.
 *
 * Jansson's values know nothing of their place in the text. So a node carries the way to its value,
 * and an error follows that way through the text to find a line and a column. */
#pragma once

#include <jansson.h>

#include "common/text.h"

enum {
    /* Jansson takes about 40 bytes for a number, and up to 250 for anything else. */
    JSON_INPUT_MAX_VALUES = 8000000,
    JSON_INPUT_MAX_PARTS = 500000, /* lists, objects and strings */
    JSON_INPUT_MAX_DEPTH = 6,
};

#define JSON_INPUT_TOO_LARGE                                                                       \
    "JSON may have at most 8,000,000 values, and 500,000 lists, objects and strings; use another " \
    "format"

typedef struct json_node json_node;
struct json_node {
    json_t *value;           /* NULL for a field that is not there */
    const text *source;      /* at the start of the whole object */
    const json_node *parent; /* which must outlive this; NULL for the whole object */
    const char *key;         /* in the parent, if that is an object */
    size_t index;            /* in the parent, if that is a list */
};

/* Whether a JSON object starts at a place: a brace, a key and a colon. */
bool json_input_starts(const char *at);

/* Parses the rest of a text, which must outlive the result, as one object. */
puzzled_outcome json_input_read(json_node *root, const text *source);

/* It may be called after a failure, and on a node that is all zero. */
void json_input_release(json_node *root);

static inline json_node json_field(const json_node *object, const char *key)
{
    return (json_node){json_object_get(object->value, key), object->source, object, key};
}

static inline json_node json_item(const json_node *list, size_t index)
{
    return (json_node){json_array_get(list->value, index), list->source, list, NULL, index};
}

/* Fails unless a node is an object with no other fields than these, which end with NULL. */
puzzled_outcome json_expect_fields(const json_node *self, const char *const *keys);

/* Reads a whole number in a range, which may be written as 1.0, or as true or false for 1 or 0. A
 * field that is not there leaves *number as it was. */
puzzled_outcome json_whole(const json_node *self, uint64_t least, uint64_t most, uint64_t *number);

/* Reads true or false. A field that is not there leaves *value as it was. */
puzzled_outcome json_flag(const json_node *self, bool *value);

/* Where a node's value starts in the text; for a field that is not there, where its object does. */
const char *json_place(const json_node *self);

/* Fails at a node's place with "<its path>: <format>", and returns `outcome`. */
puzzled_outcome json_fail(const json_node *self, puzzled_outcome outcome, const char *format, ...)
    PUZZLED_PRINTF(3);

/* Fails as PUZZLED_INVALID_INPUT with "<its path>: found <its value>, expected <format>". */
puzzled_outcome json_expected(const json_node *self, const char *format, ...) PUZZLED_PRINTF(2);

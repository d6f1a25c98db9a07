/* Steps through the members of one JSON object, as YAJL parses it.
 *
 * Jansson, which does all other JSON, does not fit here. It refuses a seed or an id past 2^63. And
 * it takes 1.7 us of CPU to build the tree of a small job's line, where this takes 0.5 us to build
 * the job, and `batch` has about 2 us in all for a line. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum value_type {
    VALUE_NULL,
    VALUE_BOOL,
    VALUE_NUMBER,
    VALUE_STRING,
    VALUE_OBJECT,
    VALUE_ARRAY
} value_type;

/* A string without its quotes and escapes, or else the value's JSON. It may hold NUL, and none
 * follows it. It lives until the callback returns. */
typedef struct value {
    value_type type;
    const char *text;
    size_t size;
} value;

/* Depth 1 is for a member of the object. Depth 2 is for what is directly inside such a member, and
 * comes before the member's own value. Anything deeper has no callback. */
typedef struct member_callbacks {
    void (*on_key)(void *context, unsigned depth, value key);
    void (*on_value)(void *context, unsigned depth, value member);
} member_callbacks;

typedef struct object_parser {
    member_callbacks callbacks;
    void *context;
    struct yajl_handle_t *yajl; /* kept from one text to the next */
    const char *text;
    unsigned depth;
    size_t opened_at[3]; /* where the open object or array of each depth began */
    size_t closed_at;    /* where the latest one ended */
    bool has_ended;
    char error[160];
} object_parser;

/* Zero the parser, and set its callbacks and context. Returns NULL, or else why the text is not
 * exactly one object. */
const char *object_parse(object_parser *self, const char *text, size_t size);

void object_parser_close(object_parser *self);

#include "object_parser.h"

#include "console.h"

#include <string.h>
#include <yajl/yajl_parse.h>

static int take(object_parser *self, value found)
{
    if (self->depth == 1 || self->depth == 2)
        self->callbacks.on_value(self->context, self->depth, found);
    return self->depth > 0;
}

static int on_null(void *self)
{
    return take(self, (value){VALUE_NULL, "null", 4});
}

static int on_bool(void *self, int truth)
{
    const char *text = truth ? "true" : "false";
    return take(self, (value){VALUE_BOOL, text, strlen(text)});
}

static int on_number(void *self, const char *text, size_t size)
{
    return take(self, (value){VALUE_NUMBER, text, size});
}

static int on_string(void *self, const unsigned char *text, size_t size)
{
    return take(self, (value){VALUE_STRING, (const char *)text, size});
}

static int on_key(void *context, const unsigned char *text, size_t size)
{
    object_parser *self = context;
    if (self->depth <= 2)
        self->callbacks.on_key(self->context, self->depth,
                               (value){VALUE_STRING, (const char *)text, size});
    return true;
}

static int on_open(void *context)
{
    object_parser *self = context;
    size_t at = yajl_get_bytes_consumed(self->yajl) - 1;
    if (self->depth == 0 && (self->has_ended || self->text[at] != '{'))
        return false;
    if (self->depth <= 2)
        self->opened_at[self->depth] = at;
    self->depth++;
    return true;
}

static int on_close(void *context)
{
    object_parser *self = context;
    self->has_ended = --self->depth == 0;
    self->closed_at = yajl_get_bytes_consumed(self->yajl);
    if (self->depth == 1 || self->depth == 2) {
        const char *start = self->text + self->opened_at[self->depth];
        size_t size = self->closed_at - self->opened_at[self->depth];
        take(self, (value){*start == '{' ? VALUE_OBJECT : VALUE_ARRAY, start, size});
    }
    return true;
}

static void explain(object_parser *self, yajl_status status)
{
    const char *cause = self->has_ended   ? "more follows the object"
                        : self->depth > 0 ? "the line ends inside the object"
                                          : "expected an object, whole and alone on its line";
    unsigned char *own = status == yajl_status_error && self->depth > 0
                             ? yajl_get_error(self->yajl, false, NULL, 0)
                             : NULL;
    if (own)
        snprintf(self->error, sizeof self->error, "near byte %zu: %.*s",
                 yajl_get_bytes_consumed(self->yajl), (int)strcspn((char *)own, "\n"), own);
    else
        snprintf(self->error, sizeof self->error, "%s", cause);
    yajl_free_error(self->yajl, own);
}

const char *object_parse(object_parser *self, const char *text, size_t size)
{
    static const yajl_callbacks callbacks = {.yajl_null = on_null,
                                             .yajl_boolean = on_bool,
                                             .yajl_number = on_number,
                                             .yajl_string = on_string,
                                             .yajl_start_map = on_open,
                                             .yajl_map_key = on_key,
                                             .yajl_end_map = on_close,
                                             .yajl_start_array = on_open,
                                             .yajl_end_array = on_close};
    if (!self->yajl) {
        self->yajl = allocated(yajl_alloc(&callbacks, NULL, self));
        yajl_config(self->yajl, yajl_allow_multiple_values, 1);
    }
    self->text = text;
    self->depth = 0;
    self->has_ended = false;
    yajl_status status = yajl_parse(self->yajl, (const unsigned char *)text, size);
    /* YAJL keeps quiet about half a token at the end, since it expects the rest. */
    size_t rest = self->has_ended ? self->closed_at : 0;
    while (rest < size && (text[rest] == ' ' || text[rest] == '\t'))
        rest++;
    if (status == yajl_status_ok && self->has_ended && rest == size)
        return NULL;
    explain(self, status);
    object_parser_close(self);
    return self->error;
}

void object_parser_close(object_parser *self)
{
    if (self->yajl)
        yajl_free(self->yajl);
    self->yajl = NULL;
}

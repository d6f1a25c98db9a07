/* A list that owns its strings. It starts as zero. */
#pragma once

#include "base/alloc.h"

#include <stdbool.h>

typedef struct string_list {
    char **items;
    size_t count;
} string_list;

static inline bool string_list_has(const string_list *self, const char *item)
{
    for (size_t i = 0; i < self->count; i++)
        if (strcmp(self->items[i], item) == 0)
            return true;
    return false;
}

/* Takes over the item. */
static inline void string_list_add(string_list *self, char *item)
{
    self->items = must(reallocarray(self->items, self->count + 1, sizeof *self->items));
    self->items[self->count++] = item;
}

/* Leaves it empty. */
static inline void string_list_release(string_list *self)
{
    for (size_t i = 0; i < self->count; i++)
        free(self->items[i]);
    free(self->items);
    *self = (string_list){0};
}

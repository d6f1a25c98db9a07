/* Memory for the daemon's own small records, without which it cannot go on. Memory whose size a
 * client or a plugin chooses comes from plain malloc, and its lack is answered with a status. */
#pragma once

#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Returns the result of an allocation, or aborts if that failed. */
__attribute__((returns_nonnull)) static inline void *must(void *memory)
{
    if (!memory) {
        fputs("error: the daemon is out of memory\n", stderr);
        fflush(stderr);
        abort();
    }
    return memory;
}

/* A new record with the given fields, as in NEW(lane, .client = owner). The rest are zero. */
#define NEW(type, ...)                                                                             \
    ((type *)memcpy(must(malloc(sizeof(type))), &(type){__VA_ARGS__}, sizeof(type)))

/* The record in which a timer, a source or a link is embedded. */
#define OWNER(pointer, type, field) ((type *)((char *)(pointer)-offsetof(type, field)))

/* A new string: "folder/name". */
static inline char *join_path(const char *folder, const char *name)
{
    char *path;
    return must(asprintf(&path, "%s/%s", folder, name) < 0 ? NULL : path);
}

/* The records that need tending after this turn of the loop, so that the others cost nothing. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/queue.h>

typedef TAILQ_HEAD(worklist, work_item) worklist;

/* Embedded in whatever it stands for. Set `list`, and leave the rest zero. */
typedef struct work_item {
    worklist *list;
    bool is_listed;
    TAILQ_ENTRY(work_item) link;
} work_item;

/* Both may be repeated. */
static inline void worklist_add(work_item *item)
{
    if (!item->is_listed)
        TAILQ_INSERT_TAIL(item->list, item, link);
    item->is_listed = true;
}

static inline void worklist_remove(work_item *item)
{
    if (item->is_listed)
        TAILQ_REMOVE(item->list, item, link);
    item->is_listed = false;
}

#include "store/sql/news.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define NEWS_WAITING "waiting"
#define NEWS_KILLED "killed"
#define NEWS_CHANGED "changed" /* and row numbers, each after a space */

enum { NEWS_SIZE = 7000, ROW_TEXT_SIZE = 24 };

void news_tell(const news *self, database *db)
{
    if (self->has_waiting)
        database_notify(db, NEWS_WAITING);
    if (self->has_kills)
        database_notify(db, NEWS_KILLED);
    for (size_t i = 0; i < self->changed.count;) {
        char text[NEWS_SIZE], *at = stpcpy(text, NEWS_CHANGED);
        for (; i < self->changed.count && at + ROW_TEXT_SIZE < text + sizeof text; i++)
            at += snprintf(at, ROW_TEXT_SIZE, " %" PRId64, self->changed.rows[i]);
        database_notify(db, text);
    }
}

static void hear(void *context, const char *text)
{
    news *heard = context;
    heard->has_waiting |= strcmp(text, NEWS_WAITING) == 0;
    heard->has_kills |= strcmp(text, NEWS_KILLED) == 0;
    if (strncmp(text, NEWS_CHANGED, strlen(NEWS_CHANGED)) != 0)
        return;
    char *at = (char *)text + strlen(NEWS_CHANGED);
    for (int64_t row; (row = strtoll(at, &at, 10)) > 0;)
        row_list_add(&heard->changed, row);
}

void news_hear(news *self, database *db)
{
    database_take_news(db, hear, self);
}

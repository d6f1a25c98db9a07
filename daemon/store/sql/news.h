/* What the daemons of one database tell each other, so that none has to poll. */
#pragma once

#include "store/round.h"
#include "store/sql/database.h"

typedef struct news {
    bool has_waiting, has_kills;
    row_list changed; /* the jobs that have ended, or have saved an answer or a log */
} news;

/* See database_notify. */
void news_tell(const news *self, database *db);

/* Adds what has come, without waiting. */
void news_hear(news *self, database *db);

/* One connection to SQLite or PostgreSQL, behind one way to run a statement.
 *
 * A statement is a string literal, and every value reaches it as a bound parameter: $1, $2 and so
 * on. Where the two dialects differ, it has a word in braces, such as {now}, which engine.h lists.
 * An INSERT that ends with "VALUES ($1, $2) {more_rows}" adds a row for every two parameters.
 *
 * PostgreSQL gets statements without waiting for their results, so a thousand of them cost one
 * round trip. Their rows are therefore read at some time up to the next database_wait. After a
 * failure, all statements are skipped until database_end. */
#pragma once

#include "base/clock.h"
#include "base/error_text.h"
#include "store/sql/value.h"

typedef struct database database;

/* A reader for one number, into an int64_t. */
row_reader read_number;

/* SQL_QUERY(db, reader, context, "SELECT ... $1", sql_number(7)), and the same without rows. */
#define SQL_QUERY(db, reader, context, ...) SQL_QUERY_(db, reader, context, __VA_ARGS__, {0})
#define SQL_RUN(db, ...) SQL_QUERY(db, NULL, NULL, __VA_ARGS__)
#define SQL_QUERY_(db, reader, context, literal, ...)                                              \
    database_run(db, "" literal, (const sql_value[]){__VA_ARGS__},                                 \
                 sizeof((const sql_value[]){__VA_ARGS__}) / sizeof(sql_value) - 1, reader,         \
                 context)

void database_run(database *self, const char *literal, const sql_value *parameters, size_t count,
                  row_reader *read, void *context);

/* Waits until every row so far has been read. Returns false after a failure. */
bool database_wait(database *self);

/* Fails the statements since the last database_end, for a reason of the caller's. */
void database_fail(database *self, const char *format, ...) PRINTF_LIKE(2);

/* Says, and tells, that the last failure will not pass unless someone acts. */
void database_set_unusable(database *self);
bool database_is_unusable(const database *self);

/* A run of statements ends with database_end. If it started with database_begin, it is one
 * transaction, which is on disk when that returns true. If the connection broke, it may be on disk
 * even after false. */
void database_begin(database *self);
void database_begin_reading(database *self);
void database_commit(database *self); /* which database_end does otherwise */
bool database_end(database *self, error_text *why);

void database_destroy(database *self);

bool database_connect(database *self, error_text *why);
void database_disconnect(database *self);
bool database_is_connected(const database *self);

/* How long PostgreSQL may stay silent before its connection counts as broken. */
void database_set_patience(database *self, nanos patience);

/* Whether other daemons use it too. The rest of this file is only for a database of which that is
 * true, and does nothing with another. */
bool database_is_shared(const database *self);

/* Tells the other daemons something, of up to 7,000 bytes. Call it between database_commit and
 * database_end, and it is told if the commit has worked. */
void database_notify(database *self, const char *news);

/* Passes on what the others have told, without waiting. More may have come when the descriptor is
 * readable; it is -1 if none can. */
void database_take_news(database *self, void (*take)(void *context, const char *news),
                        void *context);
int database_news_fd(const database *self);

/* Closes the connections that go by this name, which frees their locks. */
void database_evict(database *self, const char *name);

/* What sqlite.c and postgresql.c each supply to database.c. */
#pragma once

#include "base/table.h"
#include "store/sql/database.h"

/* What each word in braces stands for. */
typedef struct dialect {
    const char *begin;       /* starts a transaction that will write */
    const char *lock_schema; /* keeps two daemons from making the tables at once */
    const char *has_schema;  /* counts the tables called puzzled_store */
    const char *durable;     /* sets the connection up for safe and quick writing */
    const char *serial;      /* the type of a primary key that counts up by itself */
    const char *key;         /* the type of one that is given */
    const char *text;        /* the type of text that is ordered by its bytes */
    const char *bytes;       /* the type of bytes */
    const char *churning;    /* the options of a table whose rows all change soon */
    const char *now;         /* milliseconds since 1970, on the database's clock */
    const char *skip_locked; /* locks the selected rows, and leaves out those that are locked */
    const char *new_id;      /* has an INSERT give the id of its row, if it adds one */
    char parameter;          /* what stands for the $ of $1 */
} dialect;

/* A statement in its engine's dialect. It lasts as long as the connection. */
typedef struct statement {
    table_link by_literal;
    SLIST_ENTRY(statement) next;
    const char *literal;
    size_t parameter_count;
    char *sql;
    void *prepared; /* the engine's own; NULL at first */
} statement;

typedef struct engine {
    dialect dialect;

    /* These report a failure through database_fail, and set `is_broken` if it ends the connection.
     * `disconnect` also follows a failed `connect`. */
    void (*connect)(database *self);
    void (*run)(database *self, statement *which, const sql_value *parameters, size_t count,
                row_reader *read, void *context);
    void (*forget)(void *prepared);
    void (*disconnect)(database *self);
    void (*release)(database *self);

    /* NULL for an engine that runs each statement at once, and serves one daemon. */
    void (*wait)(database *self);
    void (*notify)(database *self, const char *news);
    void (*take_news)(database *self, void (*take)(void *context, const char *news), void *context);
    int (*news_fd)(const database *self);
    void (*evict)(database *self, const char *name);
} engine;

/* The first member of an engine's own record, which database_destroy frees. */
struct database {
    const engine *engine;
    nanos patience;
    bool is_connected, is_broken, in_transaction, has_failed, is_unusable;
    error_text failure;
    table by_literal;
    SLIST_HEAD(, statement) statements;
};

/* What sqlite.c and postgresql.c each supply to database.c. */
#pragma once

#include "base/clock.h"
#include "base/error_text.h"
#include "base/table.h"
#include "store/sql/value.h"

#include <sys/queue.h>

typedef struct database database;

/* What a word in braces stands for. Each engine has a list of them that ends with zeros:
 *
 *     {begin}        starts a transaction that will write
 *     {lock_schema}  keeps two daemons from changing the tables at once
 *     {has_schema}   counts the tables called puzzled_store
 *     {durable}      sets the connection up for safe and quick writing
 *     {serial}       the type of a primary key that counts up by itself
 *     {key}          the type of one that is given
 *     {text}         the type of text that is ordered by its bytes
 *     {label}        the same for a client's text, which the database's encoding may lack
 *     {bytes}        the type of bytes
 *     {churning}     the options of a table whose rows all change soon
 *     {now}          milliseconds since 1970, on the database's clock
 *     {lock}         locks the selected rows
 *     {skip_locked}  does so too, and leaves out those that are locked
 *     {or_fail}      after INSERT or UPDATE: a failure need not undo the statement alone
 *     {new_id}       has an INSERT give the id of its row, if it adds one
 *     {status}       the second byte of the column `reply` */
typedef struct dialect_word {
    const char *word, *meaning;
} dialect_word;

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
    const dialect_word *dialect;
    char parameter; /* what stands for the $ of $1 */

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
    bool is_connected, is_broken, in_transaction, is_committing, has_failed, is_unusable;
    error_text failure;
    table by_literal;
    SLIST_HEAD(, statement) statements;
};

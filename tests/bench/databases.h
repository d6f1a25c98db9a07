/* The two engines behind a store, reached without puzzled. Both live in a scratch folder in
 * /var/tmp, which is on a disk, and both keep their default of syncing each commit. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum { SQLITE, POSTGRESQL, ENGINE_COUNT } engine;

typedef struct database {
    engine kind;
    const char *name; /* of the engine */
    char flag[128];   /* that makes a daemon use it */
    struct sqlite3 *sqlite;
    struct pg_conn *postgresql;
} database;

/* Starts PostgreSQL, and returns the scratch folder. */
const char *databases_start(void);
void databases_stop(void);

/* A new, empty one. */
database database_open(engine kind);
void database_close(database *self);

/* Runs a statement. Returns the number in its first row and column, or 0. */
int64_t database_ask(database *self, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Inserts rows with a primary key and `size` bytes into a table with no other index, through a
 * prepared statement and in transactions of 100. With `is_pipelined`, PostgreSQL gets each
 * transaction in one piece. Returns the rows a second. */
double database_insert_plainly(database *self, size_t count, size_t size, bool is_pipelined);

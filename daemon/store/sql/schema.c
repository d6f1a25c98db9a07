#include "store/sql/schema.h"

#include <inttypes.h>
#include <stdio.h>

/* The queue's rows are small and change often. The requests and replies lie apart from them, so
 * that a claim or a report of progress rewrites neither. */
static void make_version_1(database *db)
{
    SQL_RUN(db, "CREATE TABLE puzzled_store (version BIGINT NOT NULL, id TEXT NOT NULL)");
    SQL_RUN(db, "CREATE TABLE puzzled_jobs (id {serial}, secret {bytes} NOT NULL,"
                " owner {text} NOT NULL, idempotency_key {text}, digest BIGINT NOT NULL,"
                " finished_at BIGINT, request {bytes}, reply {bytes})");
    SQL_RUN(db, "CREATE UNIQUE INDEX puzzled_jobs_by_key ON puzzled_jobs (idempotency_key, owner)"
                " WHERE idempotency_key IS NOT NULL");
    SQL_RUN(db, "CREATE INDEX puzzled_jobs_by_end ON puzzled_jobs (finished_at)"
                " WHERE finished_at IS NOT NULL");
    SQL_RUN(db, "CREATE TABLE puzzled_queue (id {key}, secret {bytes} NOT NULL,"
                " lane {text} NOT NULL, client {text} NOT NULL, tag {text} NOT NULL,"
                " size BIGINT NOT NULL, stored_at BIGINT NOT NULL,"
                " holder BIGINT NOT NULL DEFAULT 0, state BIGINT NOT NULL DEFAULT 1,"
                " losses BIGINT NOT NULL DEFAULT 0, killed BIGINT NOT NULL DEFAULT 0,"
                " run_ms BIGINT NOT NULL DEFAULT 0, progress {bytes}) {churning}");
    SQL_RUN(db, "CREATE INDEX puzzled_queue_by_holder ON puzzled_queue (holder, lane, id)");
    SQL_RUN(db, "CREATE TABLE puzzled_daemons (id {key}, lease_until BIGINT NOT NULL,"
                " unfinished BIGINT NOT NULL, finished BIGINT NOT NULL, bytes BIGINT NOT NULL)"
                " {churning}");

    char id[STORE_ID_SIZE];
    store_id_make(id);
    SQL_RUN(db, "INSERT INTO puzzled_store VALUES (1, $1)", sql_text(id));
}

/* Each takes a store from the version that is its index to the next. Never change a released one.
 */
static void (*const migrations[])(database *db) = {make_version_1};
enum { VERSION = sizeof migrations / sizeof *migrations };

/* 0 if there are no tables yet, and -1 if they name none. */
static int64_t read_version(database *db)
{
    int64_t exists = 0, version = -1;
    SQL_QUERY(db, read_number, &exists, "{has_schema}");
    if (database_wait(db) && !exists)
        return 0;
    SQL_QUERY(db, read_number, &version, "SELECT version FROM puzzled_store WHERE version > 0");
    database_wait(db);
    return version;
}

static int64_t migrate(database *db)
{
    database_begin(db);
    SQL_RUN(db, "{lock_schema}");
    int64_t version = read_version(db); /* another daemon may have come first */
    for (; version >= 0 && version < VERSION; version++) {
        migrations[version](db);
        SQL_RUN(db, "UPDATE puzzled_store SET version = $1", sql_number(version + 1));
    }
    return version;
}

static void read_id(void *id, const sql_value *columns)
{
    if (store_id_is_valid(columns[0].data))
        memcpy(id, columns[0].data, STORE_ID_SIZE);
}

static void refuse_version(database *db, int64_t version)
{
    if (version > VERSION)
        database_fail(db,
                      "its schema has version %" PRId64 ", and this daemon knows only version %d; "
                      "upgrade puzzled. Nothing in it was changed",
                      version, VERSION);
    else
        database_fail(db, "its table puzzled_store is damaged; restore it from a backup");
    database_set_unusable(db);
}

bool schema_open(database *db, char id[STORE_ID_SIZE], error_text *why)
{
    int64_t version = read_version(db);
    if (version >= 0 && version <= VERSION)
        SQL_RUN(db, "{durable}");
    if (database_wait(db) && version >= 0 && version < VERSION)
        version = migrate(db);
    *id = '\0';
    if (version == VERSION)
        SQL_QUERY(db, read_id, id, "SELECT id FROM puzzled_store");
    if (database_wait(db) && !*id)
        refuse_version(db, version);
    return database_end(db, why);
}

bool schema_has_changed(database *db)
{
    int64_t version = read_version(db);
    error_text ignored; /* what follows will fail too, and say why */
    return database_end(db, &ignored) && version != VERSION;
}

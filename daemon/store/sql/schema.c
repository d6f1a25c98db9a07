#include "store/sql/schema.h"

#include "base/log.h"

#include <inttypes.h>

/* One statement may copy the whole store. */
#define MIGRATION_PATIENCE (3600 * SECOND)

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

/* PostgreSQL holds text to the database's encoding, which may lack a character of a tag. */
#define AS_LABEL(column) " ALTER " column " TYPE BYTEA USING convert_to(" column ", 'SQL_ASCII')"

static void turn_text_into_labels(database *db)
{
    SQL_RUN(db, "LOCK puzzled_queue, puzzled_jobs, puzzled_daemons");
    SQL_RUN(db, "ALTER TABLE puzzled_queue" AS_LABEL("lane") "," AS_LABEL("client") "," AS_LABEL(
                    "tag"));
    SQL_RUN(db, "ALTER TABLE puzzled_jobs" AS_LABEL("owner") "," AS_LABEL("idempotency_key"));
}

static void add_columns_of_version_2(database *db)
{
    SQL_RUN(db, "ALTER TABLE puzzled_queue ADD owner {label} NOT NULL DEFAULT ''");
    SQL_RUN(db, "ALTER TABLE puzzled_queue ADD puzzle_name {label} NOT NULL DEFAULT ''");
    SQL_RUN(db, "ALTER TABLE puzzled_queue ADD timeout_ms BIGINT NOT NULL DEFAULT 0");
    SQL_RUN(db, "ALTER TABLE puzzled_queue ADD claims BIGINT NOT NULL DEFAULT 0");
    SQL_RUN(db, "ALTER TABLE puzzled_queue ADD not_before BIGINT NOT NULL DEFAULT 0");
    SQL_RUN(db, "ALTER TABLE puzzled_queue ADD last_loss {label} NOT NULL DEFAULT ''");
    SQL_RUN(db, "ALTER TABLE puzzled_queue ADD has_saved BIGINT NOT NULL DEFAULT 0");
    SQL_RUN(db, "ALTER TABLE puzzled_queue ADD cpu_us BIGINT NOT NULL DEFAULT 0");
    SQL_RUN(db, "ALTER TABLE puzzled_queue ADD peak_memory BIGINT NOT NULL DEFAULT 0");
    SQL_RUN(db, "ALTER TABLE puzzled_queue ADD answer_count BIGINT NOT NULL DEFAULT 0");
    SQL_RUN(db, "ALTER TABLE puzzled_queue ADD objective DOUBLE PRECISION");
    SQL_RUN(db, "UPDATE puzzled_queue SET"
                " owner = (SELECT owner FROM puzzled_jobs j WHERE j.id = puzzled_queue.id)");

    /* Every commit of version 1 writes a row here that lacks this column. So a daemon that has not
     * yet noticed the migration can change nothing. */
    SQL_RUN(db, "ALTER TABLE puzzled_daemons ADD is_stopping BIGINT NOT NULL DEFAULT 0");
    if (database_is_shared(db))
        SQL_RUN(db, "ALTER TABLE puzzled_daemons ALTER is_stopping DROP DEFAULT");
}

/* What a listing shows of a finished job has a table of its own, since SQLite reads a column only
 * by going through all that stands before it, such as a reply of 100 MB. */
static void make_version_2(database *db)
{
    if (database_is_shared(db))
        turn_text_into_labels(db);
    add_columns_of_version_2(db);
    SQL_RUN(db, "CREATE TABLE puzzled_finished (id {key}, secret {bytes} NOT NULL,"
                " lane {label} NOT NULL, client {label} NOT NULL, owner {label} NOT NULL,"
                " tag {label} NOT NULL, puzzle_name {label} NOT NULL, stored_at BIGINT NOT NULL,"
                " run_ms BIGINT NOT NULL, answer_count BIGINT NOT NULL, objective DOUBLE PRECISION,"
                " status BIGINT NOT NULL)");
    /* Version 1 kept neither the plugin nor the tag of such a job. A reply begins with its status.
     */
    SQL_RUN(db, "INSERT INTO puzzled_finished SELECT id, secret, '', owner, owner, '', '',"
                " finished_at, 0, 0, NULL, {status} FROM puzzled_jobs"
                " WHERE finished_at IS NOT NULL");
    SQL_RUN(db, "CREATE TABLE puzzled_saved (id BIGINT NOT NULL, part BIGINT NOT NULL,"
                " serial BIGINT NOT NULL, start BIGINT NOT NULL, size BIGINT NOT NULL,"
                " mark BIGINT NOT NULL, plugin_version {label} NOT NULL, data {bytes} NOT NULL,"
                " PRIMARY KEY (id, part, serial, start)) {churning}");
}

/* Each takes a store from the version that is its index to the next. Never change a released one.
 */
static void (*const migrations[])(database *db) = {make_version_1, make_version_2};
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

/* It is one transaction, so a daemon that dies in it leaves the store as it was. */
static int64_t migrate(database *db)
{
    database_begin(db);
    SQL_RUN(db, "{lock_schema}");
    int64_t version = read_version(db); /* another daemon may have come first */
    if (version > 0 && version < VERSION) {
        log_info("store: migrating from schema %" PRId64 " to %d", version, VERSION);
        database_set_patience(db, MIGRATION_PATIENCE);
    }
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

#include "store/sql/postgresql.h"

#include "base/alloc.h"
#include "store/sql/engine.h"

#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <libpq-fe.h>
#include <openssl/ssl.h>
#include <poll.h>

enum { TYPE_INFERRED = 0, TYPE_BYTEA = 17, TYPE_INT8 = 20, TYPE_INT4 = 23, TYPE_FLOAT8 = 701 };
enum { BINARY = 1 };

#define SQLSTATE_READ_ONLY "25006"

/* A result that is still to come. */
typedef struct pending {
    statement *preparing; /* or NULL, if it is that of running one */
    row_reader *read;
    void *context;
} pending;

typedef struct postgresql_database {
    database base;
    const char *url, *password; /* borrowed */
    char *own_name;
    nanos lock_timeout;
    int interrupt_fd;

    PGconn *connection;
    uint64_t prepared_count;
    pending *pipeline;
    size_t pending_count, capacity;
} postgresql_database;

/* A message has a line for each host that was tried. Those that are indented are only hints. */
static void fail_with(postgresql_database *self, const char *message)
{
    error_text causes = {""};
    for (const char *line = message; *line; line += strspn(line, "\n")) {
        int length = (int)strcspn(line, "\n");
        if (*line != '\t')
            error_text_append(&causes, "%s%.*s", *causes.chars ? "; " : "", length, line);
        line += length;
    }
    database_fail(&self->base, "PostgreSQL: %s", causes.chars);
}

static void break_off(postgresql_database *self, const char *message)
{
    fail_with(self, message ? message : PQerrorMessage(self->connection));
    self->base.is_broken = true;
}

static void ignore_notice(void *context, const char *message)
{
    (void)context, (void)message;
}

/* Every statement here has one good plan, which follows an index. The planner would often choose
 * another, since the queue can grow from nothing to a million rows between two of its samples. */
static void set_up(postgresql_database *self)
{
    SQL_RUN(&self->base,
            "SELECT set_config('enable_seqscan', 'off', false),"
            " set_config('enable_bitmapscan', 'off', false),"
            " set_config('enable_sort', 'off', false), set_config('jit', 'off', false),"
            " set_config('plan_cache_mode', 'force_generic_plan', false),"
            " set_config('lock_timeout', CAST($1 AS text), false)",
            sql_number(self->lock_timeout / MILLISECOND));
    /* The usual method takes seconds to compress a board of 100 MB. */
    SQL_RUN(&self->base, "SELECT set_config(name, 'lz4', false) FROM pg_settings"
                         " WHERE name = 'default_toast_compression' AND 'lz4' = ANY (enumvals)");
    SQL_RUN(&self->base, "LISTEN puzzled");
}

static void open_connection(database *base)
{
    postgresql_database *self = (postgresql_database *)base;
    /* The URL overrides what stands before it. A host that has vanished is found by keepalives
     * while the daemon waits for an answer, and by the user timeout while it is sending.
     *
     * SQL_ASCII turns conversion off, which could otherwise fail a statement. */
    const char *const settings[][2] = {
        {"connect_timeout", "5"},
        {"keepalives_idle", "5"},
        {"keepalives_interval", "2"},
        {"keepalives_count", "5"},
        {"tcp_user_timeout", "15000"},
        {"target_session_attrs", "read-write"},
        {"password", self->password},
        {"dbname", self->url},
        {"client_encoding", "SQL_ASCII"},
        {"application_name", self->own_name},
        {NULL, NULL},
    };
    enum { COUNT = sizeof settings / sizeof *settings };
    const char *keys[COUNT], *values[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        keys[i] = settings[i][0];
        values[i] = settings[i][1];
    }
    self->connection = must(PQconnectdbParams(keys, values, true));
    if (PQstatus(self->connection) != CONNECTION_OK ||
        PQsetnonblocking(self->connection, true) != 0 || !PQenterPipelineMode(self->connection)) {
        break_off(self, NULL);
        return;
    }
    PQsetNoticeProcessor(self->connection, ignore_notice, NULL);
    set_up(self);
}

static void close_connection(database *base)
{
    postgresql_database *self = (postgresql_database *)base;
    PQfinish(self->connection);
    self->connection = NULL;
    self->pending_count = 0;
}

/* Sending */

static void expect(postgresql_database *self, bool was_sent, pending result)
{
    if (!was_sent) {
        break_off(self, NULL);
        return;
    }
    if (self->pending_count == self->capacity) {
        self->capacity = 2 * self->capacity + 64;
        self->pipeline = must(reallocarray(self->pipeline, self->capacity, sizeof(pending)));
    }
    self->pipeline[self->pending_count++] = result;
}

static void prepare(postgresql_database *self, statement *which, const sql_value *parameters,
                    size_t count)
{
    /* Text takes the type of the column that it meets, which may be one of bytes. */
    static const Oid type_of[] = {[SQL_NUMBER] = TYPE_INT8,
                                  [SQL_REAL] = TYPE_FLOAT8,
                                  [SQL_TEXT] = TYPE_INFERRED,
                                  [SQL_BYTES] = TYPE_BYTEA};
    Oid types[SQL_MAX_PARAMETERS];
    for (size_t i = 0; i < count; i++)
        types[i] = type_of[parameters[i].type];
    char name[32];
    snprintf(name, sizeof name, "s%" PRIu64, ++self->prepared_count);
    which->prepared = must(strdup(name));
    expect(self, PQsendPrepare(self->connection, name, which->sql, (int)count, types),
           (pending){.preparing = which});
}

static void run(database *base, statement *which, const sql_value *parameters, size_t count,
                row_reader *read, void *context)
{
    postgresql_database *self = (postgresql_database *)base;
    if (!which->prepared)
        prepare(self, which, parameters, count);
    uint64_t numbers[SQL_MAX_PARAMETERS];
    const char *values[SQL_MAX_PARAMETERS];
    int sizes[SQL_MAX_PARAMETERS], formats[SQL_MAX_PARAMETERS];
    for (size_t i = 0; i < count; i++) {
        bool is_number = parameters[i].type == SQL_NUMBER || parameters[i].type == SQL_REAL;
        numbers[i] = htobe64((uint64_t)parameters[i].number);
        values[i] = is_number && !parameters[i].is_null ? (char *)&numbers[i] : parameters[i].data;
        sizes[i] = (int)(is_number ? sizeof *numbers : parameters[i].size);
        formats[i] = BINARY;
    }
    expect(self,
           PQsendQueryPrepared(self->connection, which->prepared, (int)count, values, sizes,
                               formats, BINARY),
           (pending){.read = read, .context = context});
}

/* Receiving */

/* libpq before 18 can leave the rest of a TLS record with OpenSSL, where poll does not see it. */
static bool consume_input(PGconn *connection)
{
    const SSL *tls;
    do {
        if (!PQconsumeInput(connection))
            return false;
    } while ((tls = PQsslStruct(connection, "OpenSSL")) && SSL_pending(tls) > 0);
    return true;
}

/* Sends what is left to send, and waits until something more has come or gone. */
static void exchange(postgresql_database *self)
{
    int unsent = PQflush(self->connection);
    /* libpq also reads while it sends. */
    if (unsent >= 0 && !consume_input(self->connection))
        unsent = -1;
    if (unsent >= 0 && !PQisBusy(self->connection))
        return;
    struct pollfd watched[] = {{PQsocket(self->connection), POLLIN | (unsent ? POLLOUT : 0)},
                               {self->interrupt_fd, POLLIN}};
    int ready = unsent < 0 ? 1 : poll(watched, 2, (int)(self->base.patience / MILLISECOND));
    if (ready == 0 || watched[1].revents)
        break_off(self, "the server does not answer");
    else if (unsent < 0)
        break_off(self, NULL);
}

/* NULL follows each statement's result, and stands for a broken connection too. */
static PGresult *next_result(postgresql_database *self)
{
    while (!self->base.is_broken && PQisBusy(self->connection))
        exchange(self);
    return self->base.is_broken ? NULL : PQgetResult(self->connection);
}

static sql_value column_of(const PGresult *result, int row, int column)
{
    sql_value value = {.is_null = PQgetisnull(result, row, column),
                       .data = PQgetvalue(result, row, column),
                       .size = (size_t)PQgetlength(result, row, column)};
    Oid type = PQftype(result, column);
    /* No INT4 here has a sign to extend. A FLOAT8's bits make `real`. */
    bool is_number = type == TYPE_INT8 || type == TYPE_INT4 || type == TYPE_FLOAT8;
    for (size_t i = 0; is_number && i < value.size; i++)
        value.number = (int64_t)((uint64_t)value.number << 8 | (uint8_t)value.data[i]);
    return value;
}

static void take_result(postgresql_database *self, const pending *expected, const PGresult *result)
{
    ExecStatusType status = PQresultStatus(result);
    if (status != PGRES_TUPLES_OK && status != PGRES_COMMAND_OK) {
        const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
        fail_with(self, message ? message : PQerrorMessage(self->connection));
        /* Only a new connection looks for another host that can write. */
        const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
        self->base.is_broken |= state && strcmp(state, SQLSTATE_READ_ONLY) == 0;
        if (expected->preparing) {
            free(expected->preparing->prepared);
            expected->preparing->prepared = NULL;
        }
        return;
    }
    for (int row = 0; expected->read && row < PQntuples(result); row++) {
        sql_value columns[SQL_MAX_COLUMNS];
        for (int i = 0; i < PQnfields(result) && i < SQL_MAX_COLUMNS; i++)
            columns[i] = column_of(result, row, i);
        expected->read(expected->context, columns);
    }
}

static void read_results(database *base)
{
    postgresql_database *self = (postgresql_database *)base;
    if (self->pending_count == 0 || base->is_broken)
        return;
    if (!PQpipelineSync(self->connection))
        break_off(self, NULL);
    PGresult *result;
    for (size_t i = 0; i < self->pending_count; i++) {
        while (PQstatus(self->connection) == CONNECTION_OK && (result = next_result(self))) {
            take_result(self, &self->pipeline[i], result);
            PQclear(result);
        }
    }
    self->pending_count = 0;
    result = next_result(self);
    if (PQresultStatus(result) != PGRES_PIPELINE_SYNC)
        break_off(self, NULL);
    PQclear(result);
}

/* The other daemons */

/* A commit that has a NOTIFY holds a lock on the whole cluster until it is on disk. One that has
 * nothing else does not wait for the disk. */
static void notify(database *base, const char *news)
{
    SQL_RUN(base, "SELECT pg_notify('puzzled', $1)", sql_text(news));
}

static void take_news(database *base, void (*take)(void *context, const char *news), void *context)
{
    postgresql_database *self = (postgresql_database *)base;
    if (!consume_input(self->connection))
        break_off(self, NULL);
    for (PGnotify *each; (each = PQnotifies(self->connection)); PQfreemem(each))
        if (each->be_pid != PQbackendPID(self->connection))
            take(context, each->extra);
}

static int news_fd(const database *base)
{
    return PQsocket(((const postgresql_database *)base)->connection);
}

static void evict(database *base, const char *name)
{
    SQL_RUN(base,
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
            " WHERE application_name = $1 AND usename = current_user AND pid <> pg_backend_pid()",
            sql_text(name));
}

static void release(database *base)
{
    postgresql_database *self = (postgresql_database *)base;
    free(self->own_name);
    free(self->pipeline);
}

static const dialect_word dialect[] = {
    {"{begin}", "BEGIN ISOLATION LEVEL READ COMMITTED"},
    {"{lock_schema}", "SELECT pg_advisory_xact_lock(7117)"},
    {"{has_schema}",
     "SELECT count(*) FROM pg_class WHERE relname = 'puzzled_store' AND pg_table_is_visible(oid)"},
    /* A session follows a reload of the server's settings unless it has set its own. */
    {"{durable}", "SELECT set_config('synchronous_commit',"
                  " replace(current_setting('synchronous_commit'), 'off', 'on'), false)"},
    {"{serial}", "BIGINT GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY"},
    {"{key}", "BIGINT PRIMARY KEY"},
    {"{text}", "TEXT COLLATE \"C\""},
    {"{label}", "BYTEA"},
    {"{bytes}", "BYTEA"},
    {"{churning}", "WITH (autovacuum_vacuum_scale_factor = 0.01, vacuum_truncate = false)"},
    {"{now}", "CAST(date_part('epoch', clock_timestamp()) * 1000 AS BIGINT)"},
    {"{lock}", "FOR UPDATE"},
    {"{skip_locked}", "FOR UPDATE SKIP LOCKED"},
    {"{or_fail}", ""},
    {"{new_id}", "RETURNING id"},
    {"{status}", "get_byte(substr(reply, 2, 1), 0)"},
    {0},
};

static const engine postgresql = {
    .dialect = dialect,
    .parameter = '$',
    .connect = open_connection,
    .run = run,
    .forget = free,
    .disconnect = close_connection,
    .release = release,
    .wait = read_results,
    .notify = notify,
    .take_news = take_news,
    .news_fd = news_fd,
    .evict = evict,
};

database *database_new_postgresql(const char *url, const char *password, const char *own_name,
                                  nanos lock_timeout, int interrupt_fd)
{
    return &NEW(postgresql_database, .base.engine = &postgresql, .url = url, .password = password,
                .own_name = must(strdup(own_name)), .lock_timeout = lock_timeout,
                .interrupt_fd = interrupt_fd)
                ->base;
}

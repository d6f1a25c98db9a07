#include "store/sql/sqlite.h"

#include "base/alloc.h"
#include "store/sql/engine.h"

#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <sys/file.h>
#include <sys/param.h>
#include <unistd.h>

/* For a lock that another program holds, such as a shell in which someone is tidying up. */
enum { BUSY_TIMEOUT_MS = 2000 };

typedef struct sqlite_database {
    database base;
    char *path;
    int lock_fd;
    sqlite3 *handle;
} sqlite_database;

static bool is_lack_of_space(int cause)
{
    return cause == ENOSPC || cause == EDQUOT;
}

static void fail(sqlite_database *self)
{
    int code = sqlite3_errcode(self->handle), cause = sqlite3_system_errno(self->handle);
    error_text more = {""};
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
        error_text_set(&more, "; restore it from a backup, or move it away to start afresh");
    else if ((code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && cause)
        error_text_set(&more, " (%s)", strerror(cause));
    database_fail(&self->base, "%s: %s%s", self->path, sqlite3_errmsg(self->handle), more.chars);
    self->base.is_unusable = code != SQLITE_FULL && code != SQLITE_IOERR && code != SQLITE_BUSY &&
                             !(code == SQLITE_CANTOPEN && is_lack_of_space(cause));
}

/* The lock is of another kind than SQLite's own, so a backup can still read the file. */
static void open_connection(database *base)
{
    sqlite_database *self = (sqlite_database *)base;
    self->lock_fd = open(self->path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (self->lock_fd < 0 || flock(self->lock_fd, LOCK_EX | LOCK_NB) != 0) {
        int cause = errno;
        database_fail(base, "%s: %s", self->path,
                      cause == EWOULDBLOCK
                          ? "another daemon is using it; give each daemon a --state of its own, or "
                            "let them share a --store postgresql://..."
                          : strerror(cause));
        base->is_unusable = !is_lack_of_space(cause);
        return;
    }
    if (sqlite3_open_v2(self->path, &self->handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
                        NULL) != SQLITE_OK) {
        fail(self);
        return;
    }
    sqlite3_busy_timeout(self->handle, BUSY_TIMEOUT_MS);
}

static void close_connection(database *base)
{
    sqlite_database *self = (sqlite_database *)base;
    /* A file that was refused must stay as it was found, with its write-ahead log. */
    if (self->handle && sqlite3_total_changes(self->handle) == 0)
        sqlite3_db_config(self->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    sqlite3_close(self->handle);
    self->handle = NULL;
    close(self->lock_fd); /* last, since closing any descriptor of a file drops SQLite's locks */
}

static int bind_value(sqlite3_stmt *prepared, int place, const sql_value *value)
{
    if (value->is_null)
        return sqlite3_bind_null(prepared, place);
    if (value->type == SQL_NUMBER)
        return sqlite3_bind_int64(prepared, place, value->number);
    if (value->type == SQL_REAL)
        return sqlite3_bind_double(prepared, place, value->real);
    if (value->type == SQL_BYTES)
        return sqlite3_bind_blob64(prepared, place, value->data, value->size, SQLITE_STATIC);
    return sqlite3_bind_text64(prepared, place, value->data, value->size, SQLITE_STATIC,
                               SQLITE_UTF8);
}

/* Returns SQLITE_OK, or SQLITE_NOMEM. */
static int read_row(sqlite3_stmt *prepared, row_reader *read, void *context)
{
    sql_value columns[SQL_MAX_COLUMNS];
    int count = MIN(sqlite3_column_count(prepared), SQL_MAX_COLUMNS);
    for (int i = 0; i < count; i++) {
        sqlite3_value *column = sqlite3_column_value(prepared, i);
        int type = sqlite3_value_type(column);
        columns[i] = (sql_value){.is_null = type == SQLITE_NULL, .data = ""};
        if (type == SQLITE_INTEGER) {
            columns[i].number = sqlite3_value_int64(column);
        } else if (type == SQLITE_FLOAT) {
            columns[i].real = sqlite3_value_double(column);
        } else if (type != SQLITE_NULL &&
                   (columns[i].size = (size_t)sqlite3_value_bytes(column)) > 0) {
            /* Read as text, a blob keeps its bytes and gains the NUL. */
            if (!(columns[i].data = (const char *)sqlite3_value_text(column)))
                return SQLITE_NOMEM;
        }
    }
    read(context, columns);
    return SQLITE_OK;
}

static void run(database *base, statement *which, const sql_value *parameters, size_t count,
                row_reader *read, void *context)
{
    sqlite_database *self = (sqlite_database *)base;
    /* A pragma takes effect when it is prepared, and a list of them is of no further use. */
    if (strncmp(which->sql, "PRAGMA", strlen("PRAGMA")) == 0) {
        if (sqlite3_exec(self->handle, which->sql, NULL, NULL, NULL) != SQLITE_OK)
            fail(self);
        return;
    }
    sqlite3_stmt *prepared = which->prepared;
    int code = prepared ? SQLITE_OK
                        : sqlite3_prepare_v3(self->handle, which->sql, -1,
                                             SQLITE_PREPARE_PERSISTENT, &prepared, NULL);
    which->prepared = prepared;
    for (size_t i = 0; code == SQLITE_OK && i < count; i++)
        code = bind_value(prepared, (int)i + 1, &parameters[i]);
    while (code == SQLITE_OK && (code = sqlite3_step(prepared)) == SQLITE_ROW)
        code = read ? read_row(prepared, read, context) : SQLITE_OK;
    if (code != SQLITE_DONE)
        fail(self);
    else if (read && sqlite3_column_count(prepared) == 0 && sqlite3_changes(self->handle) > 0)
        read(context, &(sql_value){.number = sqlite3_last_insert_rowid(self->handle), .data = ""});
    sqlite3_reset(prepared);
}

static void forget(void *prepared)
{
    sqlite3_finalize(prepared);
}

static void release(database *base)
{
    free(((sqlite_database *)base)->path);
}

static const dialect_word dialect[] = {
    {"{begin}", "BEGIN IMMEDIATE"},
    {"{lock_schema}", "SELECT 1"},
    {"{has_schema}", "SELECT count(*) FROM sqlite_schema WHERE name = 'puzzled_store'"},
    /* Pages of twice the usual size halve the system calls of a large commit. Debian's build
     * overwrites all that is deleted, which doubles the writing. */
    {"{durable}", "PRAGMA page_size = 8192; PRAGMA wal_autocheckpoint = 500;"
                  "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                  "PRAGMA journal_size_limit = 16777216; PRAGMA secure_delete = OFF;"
                  "PRAGMA temp_store = MEMORY; PRAGMA cache_size = -16384"},
    {"{serial}", "INTEGER PRIMARY KEY"},
    {"{key}", "INTEGER PRIMARY KEY"},
    {"{text}", "TEXT"},
    {"{label}", "TEXT"},
    {"{bytes}", "BLOB"},
    {"{churning}", ""},
    {"{now}", "CAST((julianday('now') - 2440587.5) * 86400000 AS INTEGER)"},
    {"{lock}", ""},
    {"{skip_locked}", ""},
    {"{or_fail}", "OR FAIL"}, /* which saves a copy of each page that it changes */
    {"{new_id}", ""},         /* see run; RETURNING would double the cost of an insert */
    {"{status}", "unicode(CAST(substr(reply, 2, 1) AS TEXT))"},
    {0},
};

static const engine sqlite = {
    .dialect = dialect,
    .parameter = '?',
    .connect = open_connection,
    .run = run,
    .forget = forget,
    .disconnect = close_connection,
    .release = release,
};

database *database_new_sqlite(const char *path)
{
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0); /* which takes a lock for every allocation */
    return &NEW(sqlite_database, .base.engine = &sqlite, .path = must(strdup(path)))->base;
}

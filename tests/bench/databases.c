#include "databases.h"

#include "child.h"
#include "figures.h"

#include <err.h>
#include <glob.h>
#include <libpq-fe.h>
#include <signal.h>
#include <sqlite3.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NOBODY = 65534, TRANSACTION = 100, MAX_WORDS = 16, TEXT_SIZE = 128 };

static char folder[32], server_url[80];
static pid_t server;

/* Runs one of PostgreSQL's programs, which refuse to run as root. */
static pid_t run_program(const char *name, const char *const arguments[])
{
    char pattern[TEXT_SIZE];
    snprintf(pattern, sizeof pattern, "/usr/lib/postgresql/*/bin/%s", name);
    glob_t found;
    const char *words[MAX_WORDS] = {"setpriv", "--pdeathsig=QUIT", "--reuid=65534", "--regid=65534",
                                    "--clear-groups"};
    size_t count = getuid() == 0 ? 5 : 2;
    words[count++] =
        glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathv[found.gl_pathc - 1] : name;
    do
        words[count++] = *arguments;
    while (*arguments++);
    pid_t pid = child_exec(words);
    globfree(&found);
    return pid;
}

const char *databases_start(void)
{
    strcpy(folder, "/var/tmp/puzzled-bench-XXXXXX");
    if (!mkdtemp(folder) || (getuid() == 0 && chown(folder, NOBODY, NOBODY) != 0))
        err(1, "cannot make a folder in /var/tmp");
    char data[TEXT_SIZE], password_file[TEXT_SIZE], password[16], port[8];
    snprintf(data, sizeof data, "%s/postgresql", folder);
    snprintf(password_file, sizeof password_file, "%s/password", folder);
    snprintf(password, sizeof password, "%08x", arc4random());
    snprintf(port, sizeof port, "%d", child_free_port());
    FILE *file = fopen(password_file, "w");
    if (!file || fputs(password, file) < 0 || fchmod(fileno(file), 0644) != 0 || fclose(file) != 0)
        err(1, "%s", password_file);

    int status;
    waitpid(run_program("initdb", (const char *[]){"--no-sync", "--locale=C", "--username=puzzled",
                                                   "--auth=scram-sha-256", "--pwfile",
                                                   password_file, data, NULL}),
            &status, 0);
    if (status != 0)
        errx(1, "initdb failed; scripts/bench installs PostgreSQL");
    server = run_program(
        "postgres", (const char *[]){"-D", data, "-h", "127.0.0.1", "-p", port, "-k", "", NULL});
    snprintf(server_url, sizeof server_url, "postgresql://puzzled:%s@127.0.0.1:%s/postgres",
             password, port);
    for (int tries = 0; PQping(server_url) != PQPING_OK; usleep(10 * 1000))
        if (++tries == 3000)
            errx(1, "PostgreSQL did not start");
    return folder;
}

void databases_stop(void)
{
    kill(server, SIGQUIT);
    waitpid(server, NULL, 0);
    waitpid(child_exec((const char *[]){"rm", "-r", folder, NULL}), NULL, 0);
}

database database_open(engine kind)
{
    static int number;
    database self = {kind, kind == SQLITE ? "SQLite" : "PostgreSQL"};
    number++;
    if (kind == POSTGRESQL) {
        snprintf(self.flag, sizeof self.flag, "--store=%s?options=-csearch_path%%3Ds%d", server_url,
                 number);
        self.postgresql = PQconnectdb(strchr(self.flag, '=') + 1);
        database_ask(&self, "CREATE SCHEMA s%d", number);
        return self;
    }
    snprintf(self.flag, sizeof self.flag, "--state=%s/s%d", folder, number);
    char path[2 * TEXT_SIZE];
    snprintf(path, sizeof path, "%s/jobs.sqlite", strchr(self.flag, '=') + 1);
    mkdir(strchr(self.flag, '=') + 1, 0700);
    sqlite3_open(path, &self.sqlite);
    sqlite3_busy_timeout(self.sqlite, 60 * 1000);
    database_ask(&self, "PRAGMA journal_mode = WAL");
    database_ask(&self, "PRAGMA synchronous = FULL");
    return self;
}

void database_close(database *self)
{
    sqlite3_close(self->sqlite);
    PQfinish(self->postgresql);
}

static int64_t take_result(const database *self, PGresult *result)
{
    ExecStatusType status = PQresultStatus(result);
    if (status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK && status != PGRES_PIPELINE_SYNC)
        errx(1, "PostgreSQL: %s", PQerrorMessage(self->postgresql));
    int64_t number = PQntuples(result) > 0 ? strtoll(PQgetvalue(result, 0, 0), NULL, 10) : 0;
    PQclear(result);
    return number;
}

static void step(const database *self, sqlite3_stmt *statement)
{
    int code = sqlite3_step(statement);
    if (code != SQLITE_ROW && code != SQLITE_DONE)
        errx(1, "SQLite: %s", sqlite3_errmsg(self->sqlite));
}

int64_t database_ask(database *self, const char *format, ...)
{
    char sql[2048];
    va_list args;
    va_start(args, format);
    vsnprintf(sql, sizeof sql, format, args);
    va_end(args);
    if (self->kind == POSTGRESQL)
        return take_result(self, PQexec(self->postgresql, sql));
    sqlite3_stmt *statement;
    sqlite3_prepare_v2(self->sqlite, sql, -1, &statement, NULL);
    step(self, statement);
    int64_t number = sqlite3_data_count(statement) > 0 ? sqlite3_column_int64(statement, 0) : 0;
    sqlite3_finalize(statement);
    return number;
}

static void insert_into_sqlite(database *self, size_t count, const char *bytes, int size)
{
    sqlite3_stmt *insert;
    sqlite3_prepare_v2(self->sqlite, "INSERT INTO plain (job) VALUES (?)", -1, &insert, NULL);
    for (size_t done = 0; done < count; done += TRANSACTION) {
        database_ask(self, "BEGIN");
        for (int i = 0; i < TRANSACTION; i++) {
            sqlite3_bind_blob(insert, 1, bytes, size, SQLITE_STATIC);
            step(self, insert);
            sqlite3_reset(insert);
        }
        database_ask(self, "COMMIT");
    }
    sqlite3_finalize(insert);
}

/* All that comes before a pipeline's sync is one transaction. */
static void insert_pipelined(database *self, const char *bytes, int size)
{
    PGconn *connection = self->postgresql;
    PQenterPipelineMode(connection);
    for (int i = 0; i < TRANSACTION; i++)
        PQsendQueryPrepared(connection, "insert", 1, &bytes, &size, &(int){1}, 0);
    PQpipelineSync(connection);
    for (int i = 0; i < TRANSACTION; i++) {
        take_result(self, PQgetResult(connection));
        PQgetResult(connection); /* which is NULL after each statement */
    }
    take_result(self, PQgetResult(connection));
    PQexitPipelineMode(connection);
}

static void insert_one_by_one(database *self, const char *bytes, int size)
{
    database_ask(self, "BEGIN");
    for (int i = 0; i < TRANSACTION; i++)
        take_result(self,
                    PQexecPrepared(self->postgresql, "insert", 1, &bytes, &size, &(int){1}, 0));
    database_ask(self, "COMMIT");
}

double database_insert_plainly(database *self, size_t count, size_t size, bool is_pipelined)
{
    char *bytes = allocate(size, 1);
    database_ask(self, "CREATE TABLE plain (id %s PRIMARY KEY, job %s)",
                 self->kind == SQLITE ? "INTEGER" : "BIGSERIAL",
                 self->kind == SQLITE ? "BLOB" : "BYTEA");
    if (self->kind == POSTGRESQL)
        take_result(self, PQprepare(self->postgresql, "insert",
                                    "INSERT INTO plain (job) VALUES ($1)", 0, NULL));
    double start = seconds_now();
    if (self->kind == SQLITE)
        insert_into_sqlite(self, count, bytes, (int)size);
    for (size_t done = 0; self->kind == POSTGRESQL && done < count; done += TRANSACTION)
        (is_pipelined ? insert_pipelined : insert_one_by_one)(self, bytes, (int)size);
    double elapsed = seconds_now() - start;
    if (database_ask(self, "SELECT count(*) FROM plain") != (int64_t)count)
        errx(1, "rows were lost");
    free(bytes);
    return (double)count / elapsed;
}

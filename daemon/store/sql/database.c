#include "store/sql/database.h"

#include "base/alloc.h"
#include "store/sql/engine.h"

#include <assert.h>

/* Writes what the word in braces at the start of `at` stands for, and returns where it ends. */
static const char *translate_word(const engine *words, const char *at, FILE *out)
{
    size_t length = strcspn(at, "}") + 1;
    const dialect_word *each = words->dialect;
    while (strncmp(at, each->word, length) != 0) {
        each++;
        assert(each->word);
    }
    fputs(each->meaning, out);
    return at + length;
}

static void write_more_rows(const engine *words, size_t width, size_t parameter_count, FILE *out)
{
    assert(width > 0 && parameter_count % width == 0);
    for (size_t i = width; i < parameter_count; i++)
        fprintf(out, ", %s%c%zu%s", i % width == 0 ? "(" : "", words->parameter, i + 1,
                (i + 1) % width == 0 ? ")" : "");
}

static char *translate(const engine *words, const char *literal, size_t parameter_count)
{
    char *sql = NULL;
    size_t size, width = 0;
    FILE *out = must(open_memstream(&sql, &size));
    while (*literal) {
        if (strcmp(literal, "{more_rows}") == 0) {
            write_more_rows(words, width, parameter_count, out);
            break;
        }
        if (*literal == '{') {
            literal = translate_word(words, literal, out);
        } else {
            width += *literal == '$';
            fputc(*literal == '$' ? words->parameter : *literal, out);
            literal++;
        }
    }
    fclose(out);
    return must(sql);
}

static statement *statement_for(database *self, const char *literal, size_t parameter_count)
{
    uint64_t hash = table_hash((uintptr_t)literal + parameter_count, NULL, 0);
    for (table_link *link = table_find(&self->by_literal, hash); link;
         link = table_find_next(link)) {
        statement *known = OWNER(link, statement, by_literal);
        if (known->literal == literal && known->parameter_count == parameter_count)
            return known;
    }
    statement *added = NEW(statement, .literal = literal, .parameter_count = parameter_count,
                           .sql = translate(self->engine, literal, parameter_count));
    table_add(&self->by_literal, &added->by_literal, hash);
    SLIST_INSERT_HEAD(&self->statements, added, next);
    return added;
}

void read_number(void *context, const sql_value *columns)
{
    *(int64_t *)context = columns[0].number;
}

void database_run(database *self, const char *literal, const sql_value *parameters, size_t count,
                  row_reader *read, void *context)
{
    assert(count <= SQL_MAX_PARAMETERS);
    /* Without a connection, the reason is still that of its loss. */
    self->has_failed |= !self->is_connected;
    if (!self->has_failed)
        self->engine->run(self, statement_for(self, literal, count), parameters, count, read,
                          context);
}

bool database_wait(database *self)
{
    if (self->is_connected && self->engine->wait)
        self->engine->wait(self);
    return !self->has_failed;
}

void database_fail(database *self, const char *format, ...)
{
    if (self->has_failed)
        return;
    self->has_failed = true;
    self->is_unusable = false;
    va_list args;
    va_start(args, format);
    error_text_vset(&self->failure, format, args);
    va_end(args);
    utf8_mend(self->failure.chars, strlen(self->failure.chars));
}

void database_set_unusable(database *self)
{
    self->is_unusable = true;
}

bool database_is_unusable(const database *self)
{
    return self->is_unusable;
}

void database_begin(database *self)
{
    self->in_transaction = true;
    SQL_RUN(self, "{begin}");
}

/* Otherwise SQLite locks its file anew for each statement. */
void database_begin_reading(database *self)
{
    self->in_transaction = true;
    SQL_RUN(self, "BEGIN");
}

/* SQLite has often rolled back by itself, and then refuses to do so again. */
static void roll_back(database *self)
{
    error_text cause = self->failure;
    bool was_unusable = self->is_unusable;
    self->has_failed = false;
    SQL_RUN(self, "ROLLBACK");
    database_wait(self);
    self->failure = cause;
    self->is_unusable = was_unusable;
}

void database_commit(database *self)
{
    if (self->in_transaction && !self->is_committing)
        SQL_RUN(self, "COMMIT");
    self->is_committing = true;
}

bool database_end(database *self, error_text *why)
{
    database_commit(self);
    bool has_worked = database_wait(self);
    if (!has_worked)
        *why = self->failure;
    if (!has_worked && self->in_transaction && !self->is_broken)
        roll_back(self);
    if (self->is_broken)
        database_disconnect(self);
    self->in_transaction = self->is_committing = self->has_failed = false;
    return has_worked;
}

bool database_connect(database *self, error_text *why)
{
    self->is_connected = true;
    self->engine->connect(self);
    if (database_end(self, why))
        return true;
    database_disconnect(self);
    return false;
}

void database_disconnect(database *self)
{
    for (statement *each = SLIST_FIRST(&self->statements), *next; each; each = next) {
        next = SLIST_NEXT(each, next);
        self->engine->forget(each->prepared);
        free(each->sql);
        free(each);
    }
    SLIST_INIT(&self->statements);
    table_release(&self->by_literal);
    if (self->is_connected)
        self->engine->disconnect(self);
    self->is_connected = self->is_broken = false;
}

void database_destroy(database *self)
{
    database_disconnect(self);
    self->engine->release(self);
    free(self);
}

bool database_is_connected(const database *self)
{
    return self->is_connected;
}

void database_set_patience(database *self, nanos patience)
{
    self->patience = patience;
}

bool database_is_shared(const database *self)
{
    return self->engine->notify != NULL;
}

void database_notify(database *self, const char *news)
{
    if (database_is_shared(self))
        self->engine->notify(self, news);
}

void database_take_news(database *self, void (*take)(void *context, const char *news),
                        void *context)
{
    if (!database_is_shared(self) || !self->is_connected)
        return;
    self->engine->take_news(self, take, context);
    if (self->is_broken)
        database_disconnect(self);
    self->has_failed = false;
}

int database_news_fd(const database *self)
{
    return database_is_shared(self) && self->is_connected ? self->engine->news_fd(self) : -1;
}

void database_evict(database *self, const char *name)
{
    if (database_is_shared(self))
        self->engine->evict(self, name);
}

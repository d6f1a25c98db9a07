/* This daemon's use of the database: it carries out rounds, on the actor's thread. */
#pragma once

#include "base/config.h"
#include "store/round.h"
#include "store/sql/database.h"
#include "store/sql/schema.h"

/* What the other daemons should hear of. */
typedef struct news {
    bool has_waiting, has_kills;
    row_list ended;
} news;

typedef struct session {
    const store_config *config;
    database *db;
    int64_t id; /* this daemon's, in puzzled_daemons; it is random, and new at each start */
    char store_id[STORE_ID_SIZE];

    nanos renewed_at;  /* when its lease last was, on this connection; or NEVER */
    nanos trusts_from; /* when it may again believe that another's lease has run out */
    /* A commit failed, so the database may think that it holds jobs which it does not. */
    bool may_have_strays;
    news heard; /* and not yet passed on in a round */

    /* Of the current round, and of its current transaction. */
    store_round *round;
    store_totals change;
    news to_tell;
} session;

void session_init(session *self, const config *settings, int interrupt_fd);
/* Gives back every job that the daemon holds, if the database can be reached. */
void session_release(session *self);

/* Connects, and opens the schema. */
bool session_connect(session *self, error_text *why);

void session_run(session *self, store_round *round);

/* Takes in the news that has come. Returns whether the loop should send a round for it. */
bool session_listen(session *self);

/* The rest is for the files that do a round's parts. */

/* A transaction. session_commit also renews the lease, counts `change` and sends `to_tell`. */
void session_begin(session *self);
bool session_commit(session *self);
/* Ends statements that only read. Both note a failure in the round. */
bool session_end_reading(session *self);

/* Whether a lease that has run out shows that its daemon is gone. */
bool session_trusts_leases(const session *self);

/* They are set by the next database_wait. */
void session_read_totals(session *self, store_totals *totals);

/* What a daemon's connection to the database is called. */
typedef struct daemon_name {
    char chars[32];
} daemon_name;

daemon_name name_of_daemon(int64_t id);

/* A ticket as two parameters, and from two columns. */
#define SQL_TICKET(of) sql_number((of)->row), sql_bytes((of)->secret, sizeof(of)->secret)
ticket ticket_from_columns(const sql_value *columns);

/* Adds the first column to a row_list. */
row_reader read_row_number;

/* malloc for a size that a client chose. If it fails, so does the transaction. */
void *session_allocate(session *self, size_t size);

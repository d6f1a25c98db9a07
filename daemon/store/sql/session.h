/* This daemon's use of the database: its connection, its transactions and its lease. */
#pragma once

#include "base/config.h"
#include "store/sql/news.h"

typedef struct session {
    const store_config *config;
    database *db;
    int64_t id; /* this daemon's, in puzzled_daemons; it is random, and new at each start */
    char store_id[STORE_ID_SIZE];

    nanos renewed_at;  /* when its lease last was, on this connection; or NEVER */
    nanos trusts_from; /* when it may again believe that another's lease has run out */
    /* A commit failed, so the database may think that it holds jobs which it does not. */
    bool may_have_strays;
    /* The daemon has no keys, and the store has jobs from a time when such clients had no owner. */
    bool takes_ownerless, has_ownerless;
    news heard; /* and not yet passed on in a round */

    /* Of the current round, and of its current transaction. */
    store_round *round;
    store_totals change;
    news to_tell;
} session;

void session_init(session *self, const config *settings, int interrupt_fd);
void session_release(session *self);

/* Connects, and opens the schema. */
bool session_connect(session *self, error_text *why);

/* From now on the loop waits for the database, so it gets less time. */
void session_hurry(session *self);

/* Takes in the news that has come. Returns whether the loop should send a round for it. */
bool session_listen(session *self);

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

/* malloc for a size that a client chose. If it fails, so does the transaction. */
void *session_allocate(session *self, size_t size);

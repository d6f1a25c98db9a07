/* All that passes between the loop and the database.
 *
 * The loop fills a round with what it wants done and hands it to the actor, which does it, writes
 * the outcome into the round and hands it back. Only one round is out at a time, so nothing needs a
 * lock. What arrives meanwhile joins the next round and shares its commit: the slower the disk, the
 * larger the groups. */
#pragma once

#include "base/clock.h"
#include "base/error_text.h"
#include "base/name.h"
#include "jobs/wire.h"
#include "store/ticket.h"
#include "wire/wire_field.h"

#include <sys/queue.h>

/* A round takes on no more once it has so many items of one kind, or so many bytes. */
enum { ROUND_MAX_ITEMS = 4096, ROUND_MAX_BYTES = 16 << 20 };

/* Of a request or a reply. pg_dump cannot save a larger value. */
enum { STORE_MAX_VALUE = 500 << 20 };

/* What a job counts for in the store's size, beside its request or its reply. */
enum { JOB_OVERHEAD = 256 };

/* Lanes */

/* Stored jobs wait in lanes, first come, first served. As in the scheduler, a lane has the jobs of
 * one account for one plugin at one priority. Its name is "PLUGIN PRIORITY ACCOUNT". */
enum { ACCOUNT_NAME_SIZE = 256, LANE_NAME_SIZE = NAME_MAX_LENGTH + 3 + ACCOUNT_NAME_SIZE };

typedef struct lane_name {
    char chars[LANE_NAME_SIZE];
} lane_name;

typedef struct lane_parts {
    char plugin[NAME_MAX_LENGTH + 1];
    job_priority priority;
    const char *account; /* within the name */
} lane_parts;

void lane_name_join(lane_name *self, const char *plugin, job_priority priority, const char *account,
                    size_t account_length);
bool lane_name_split(const char *name, lane_parts *parts);

/* Clients' calls */

typedef enum { CALL_DETACH, CALL_KILL, CALL_FETCH, CALL_LIST, CALL_KINDS } call_kind;

/* An unfinished job, as the database knows it. It is one allocation. */
typedef struct job_row {
    STAILQ_ENTRY(job_row) next;
    ticket ticket;
    const char *lane, *client, *tag;
    Puzzled__V1__JobState state;
    int64_t age_ms, run_ms;
    wire_bytes progress; /* a packed Progress, or empty */
} job_row;

typedef STAILQ_HEAD(job_rows, job_row) job_rows;

/* The first member of each kind of call. */
typedef struct store_call {
    TAILQ_ENTRY(store_call) link;
    const struct call_type *type; /* the loop's alone, like the next */
    struct caller *caller;        /* NULL once it has had its reply */
    size_t size;                  /* of the allocation */
    const char *only_key;         /* as in selection.h */

    /* What the actor found. With UNSPECIFIED it has more to do, in another round. With BUSY the
     * database failed, and the round says why. */
    wire_status status;
    job_rows rows;
    uint8_t *reply; /* packed, without id and ticket */
    size_t reply_size;
} store_call;

typedef TAILQ_HEAD(store_calls, store_call) store_calls;

/* Its status is OK, BAD_REQUEST if its key holds another job, or TOO_LARGE if the store is full. */
typedef struct detach_call {
    store_call call;
    const char *lane, *client, *tag, *owner;
    const char *idempotency_key; /* or NULL */
    int64_t digest;
    wire_bytes request;
    bool lacks_plugin;

    ticket ticket;
    bool is_new;
} detach_call;

/* Its status is OK with the reply, UNFINISHED with a row, or UNKNOWN_TICKET. */
typedef struct fetch_call {
    store_call call;
    ticket ticket;
} fetch_call;

/* To list or to kill the jobs that match. Its rows are those that this daemon does not hold for a
 * list, and those that it holds for a kill. */
typedef struct selection_call {
    store_call call;
    const char *tag, *client; /* "" for any */
    const ticket *tickets;    /* for a kill, or NULL for any */
    size_t ticket_count;
    size_t limit;         /* for a list */
    uint64_t killed_here; /* in the job table */

    int64_t cursor;         /* the row that a long kill has reached */
    uint64_t count;         /* of the jobs that match, and that this daemon does not hold */
    uint64_t ended;         /* of those: the ones that were waiting, and that the kill has ended */
    uint64_t repeated_here; /* of the jobs that this daemon holds: those that were killed before */
} selection_call;

/* Running jobs */

/* What became of a job that this daemon held. It is one allocation. */
typedef struct outcome {
    STAILQ_ENTRY(outcome) next;
    ticket ticket;
    bool is_first;     /* set by the actor: no other result had been recorded */
    int64_t freed;     /* set by the actor: the size of its request */
    size_t reply_size; /* 0 gives the job back to the store */
    uint8_t reply[];
} outcome;

typedef STAILQ_HEAD(outcomes, outcome) outcomes;

/* With NULL for the reply, it gives the job back. */
outcome *outcome_new(const ticket *of, const wire_reply *reply);

/* Asks for the oldest waiting jobs of a lane. The first `starting` are to run at once, and the rest
 * are fetched ahead. */
typedef struct claim {
    STAILQ_ENTRY(claim) next;
    struct stored_lane *lane; /* the loop's alone */
    const char *lane_name;
    size_t starting, count;

    STAILQ_HEAD(, claimed_job) jobs;
} claim;

/* It is one allocation. */
typedef struct claimed_job {
    STAILQ_ENTRY(claimed_job) next;
    ticket ticket;
    const char *client;
    int64_t age_ms;
    wire_bytes request;
} claimed_job;

/* Tells the database how a held job is doing, and learns whether it should go on. */
typedef struct job_report {
    STAILQ_ENTRY(job_report) next;
    ticket ticket;
    Puzzled__V1__JobState state;
    int64_t run_ms;

    enum { REPORT_UNHEARD, REPORT_GO_ON, REPORT_KILLED, REPORT_LOST } answer;
    size_t progress_size;
    uint8_t progress[]; /* a packed Progress */
} job_report;

typedef struct name_entry {
    STAILQ_ENTRY(name_entry) next;
    char name[];
} name_entry;

typedef STAILQ_HEAD(name_list, name_entry) name_list;

void name_list_add(name_list *self, const char *name);

typedef struct row_list {
    int64_t *rows;
    size_t count, capacity;
} row_list;

void row_list_add(row_list *self, int64_t row);

typedef struct store_totals {
    int64_t unfinished, finished, bytes;
} store_totals;

typedef struct store_round {
    /* From the loop. The actor takes away the outcomes that it has recorded. */
    store_calls calls[CALL_KINDS];
    size_t call_counts[CALL_KINDS];
    outcomes outcomes;
    size_t size; /* of its calls and outcomes */
    STAILQ_HEAD(, claim) claims;
    int64_t claim_bytes; /* no further job is claimed once so many bytes have been */
    bool is_tick;        /* time to report, renew the lease and tidy up */
    STAILQ_HEAD(, job_report) reports;
    name_list plugins; /* whose lanes to look at */

    /* From the actor. */
    bool is_connected, has_reconnected;
    char store_id[STORE_ID_SIZE];
    unsigned failures;
    error_text failure; /* the first */
    bool has_written;
    bool wants_tick; /* a held job may have been killed, or there is more to tidy up */
    row_list ended;  /* jobs that any daemon has ended since the last round */

    bool has_surveyed;
    name_list waiting_lanes;
    store_totals totals;
    int64_t held; /* by all daemons */
} store_round;

store_round *round_new(void);
/* It must have no calls left. */
void round_destroy(store_round *self);

/* Whether new jobs are coming in so fast that their clients wait for the database. */
static inline bool round_is_burst(const store_round *self)
{
    return self->call_counts[CALL_DETACH] >= 512;
}

/* Frees every entry of a STAILQ whose link is called `next`, and leaves it empty. */
#define FREE_ALL(list)                                                                             \
    while (!STAILQ_EMPTY(list)) {                                                                  \
        void *first = STAILQ_FIRST(list);                                                          \
        STAILQ_REMOVE_HEAD(list, next);                                                            \
        free(first);                                                                               \
    }

/* Copies to `*at`, moves that past the copy, and returns the copy. */
const char *append_text(char **at, const char *text);
wire_bytes append_bytes(char **at, const void *data, size_t size);

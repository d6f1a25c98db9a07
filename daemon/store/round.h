/* All that passes between the loop and the database.
 *
 * The loop fills a round with what it wants done and hands it to the actor, which does it, writes
 * the outcome into the round and hands it back. Only one round is out at a time, so nothing needs a
 * lock. What arrives meanwhile joins the next round and shares its commit: the slower the disk, the
 * larger the groups. */
#pragma once

#include "base/blob.h"
#include "base/clock.h"
#include "base/error_text.h"
#include "base/name.h"
#include "jobs/wire.h"
#include "store/ticket.h"
#include "wire/wire_field.h"

#include <sys/queue.h>

/* A round takes on no more once it has so many items of one kind, or so many bytes. */
enum { ROUND_MAX_ITEMS = 4096, ROUND_MAX_BYTES = 16 << 20 };

/* Saved work is written so much at a time. */
enum { PIECE_SIZE = 2 << 20 };

/* Of a request or a reply. pg_dump cannot save a larger value. */
enum { STORE_MAX_VALUE = 500 << 20 };

/* What a job counts for in the store's size, beside its request or its reply. */
enum { JOB_OVERHEAD = 256 };

/* Lanes */

/* A stored job names the scheduler's lane in which it is to wait: "PLUGIN PRIORITY ACCOUNT". */
enum { ACCOUNT_NAME_SIZE = 256, LANE_NAME_SIZE = NAME_MAX_LENGTH + 3 + ACCOUNT_NAME_SIZE };

typedef struct lane_name {
    char chars[LANE_NAME_SIZE];
} lane_name;

typedef struct lane_parts {
    char plugin[NAME_MAX_LENGTH + 1];
    job_priority priority;
    const char *account; /* within the name */
} lane_parts;

void lane_name_join(lane_name *self, const char *plugin, job_priority priority,
                    const char *account);
bool lane_name_split(const char *name, lane_parts *parts);

/* Jobs */

/* A daemon's right to write to a job. It lasts until the job is claimed again or given back, so a
 * daemon that has lost its lease can overwrite nothing that another has done since. */
typedef struct tenure {
    ticket ticket;
    int64_t claim; /* its number among the job's */
} tenure;

/* What a job asks of a daemon, or the most that a daemon allows. */
typedef struct job_needs {
    int64_t size, timeout_ms;
} job_needs;

typedef struct job_costs {
    int64_t run_ms, cpu_us, peak_memory;
} job_costs;

job_costs costs_in(const wire_reply *reply);

/* Saved work */

/* These numbers are stored. Beside its bytes, each part has a mark. */
typedef enum {
    SAVED_ANSWER,     /* a packed Result; the count of answers so far */
    SAVED_CHECKPOINT, /* the plugin's own; the milliseconds for which the job had run */
    SAVED_LOG,        /* its tail; the offset of its end */
    SAVED_PARTS,
} saved_part;

/* A part, as it was read. It is all zero if there is none. */
typedef struct saved_work {
    blob *bytes;
    int64_t mark;
    char *plugin_version; /* that wrote a checkpoint */
} saved_work;

void saved_work_release(saved_work *self);

/* NULL if there is none, or it is damaged. Release it with its free_unpacked. */
Puzzled__V1__Result *saved_answer_unpack(const saved_work *self);

/* Some of a part, to be written. */
typedef struct piece {
    STAILQ_ENTRY(piece) next;
    tenure tenure;
    saved_part part;
    int64_t serial; /* tells this writing of the part from any other */
    int64_t mark;
    double objective; /* of an answer, or NaN */
    blob *whole;      /* held by the piece */
    size_t start;
    wire_bytes data; /* within `whole` */
    char plugin_version[];
} piece;

typedef STAILQ_HEAD(pieces, piece) pieces;

void pieces_clear(pieces *all);

/* Clients' calls */

typedef enum { CALL_DETACH, CALL_KILL, CALL_FETCH, CALL_LIST, CALL_KINDS } call_kind;

/* A job, as the database knows it. It is one allocation. */
typedef struct job_row {
    STAILQ_ENTRY(job_row) next;
    ticket ticket;
    const char *lane, *client, *tag, *puzzle_name;
    Puzzled__V1__JobState state;
    wire_status status; /* once it has finished */
    int64_t age_ms, run_ms, answer_count;
    double objective;    /* or NaN */
    wire_bytes progress; /* a packed Progress, or empty */

    job_needs needs;
    int64_t pause_ms; /* that is left after its last loss, if it is positive */
    const char *last_loss;
} job_row;

typedef STAILQ_HEAD(job_rows, job_row) job_rows;

/* The first member of each kind of call. */
typedef struct store_call {
    TAILQ_ENTRY(store_call) link;
    const struct call_type *type; /* the loop's alone, like the next */
    struct caller *caller;        /* NULL once it has had its reply */
    size_t size;                  /* of the allocation */
    const char *only_identity;    /* as in selection.h */

    /* What the actor found. With UNSPECIFIED it has more to do, in another round. With BUSY the
     * database failed, and the round says why. */
    wire_status status;
    job_rows rows;
} store_call;

typedef TAILQ_HEAD(store_calls, store_call) store_calls;

/* Its status is OK, BAD_REQUEST if its key holds another job, or TOO_LARGE if the store is full. */
typedef struct detach_call {
    store_call call;
    const char *lane, *client, *owner, *tag, *puzzle_name;
    const char *idempotency_key; /* or NULL */
    int64_t digest, timeout_ms;
    wire_bytes request;
    bool lacks_plugin;

    ticket ticket;
    bool is_new;
} detach_call;

/* Its status is OK with a row and the reply, UNFINISHED with a row, or UNKNOWN_TICKET. */
typedef struct fetch_call {
    store_call call;
    ticket ticket;
    bool wants_answer, wants_log;
    int64_t after_answer, after_log;

    uint8_t *reply; /* packed, without what the row has */
    size_t reply_size;
    saved_work answer, log;
} fetch_call;

/* Releases what the actor found. */
void fetch_call_clear(fetch_call *self);

/* To list or to kill the jobs that match. Its rows are those that this daemon does not hold for a
 * list, and those that it holds for a kill. */
typedef struct selection_call {
    store_call call;
    const char *tag, *client; /* "" for any */
    const ticket *tickets;    /* for a kill, or NULL for any */
    size_t ticket_count;
    size_t limit; /* for a list */
    bool is_of_finished;
    uint64_t killed_here; /* in the job table */

    int64_t cursor;         /* the row after which to go on */
    uint64_t count;         /* of the jobs that match, and that this daemon does not hold */
    uint64_t ended;         /* of those: the ones that were waiting, and that the kill has ended */
    uint64_t repeated_here; /* of the jobs that this daemon holds: those that were killed before */
} selection_call;

/* Running jobs */

typedef enum {
    OUTCOME_RESULT,
    OUTCOME_GIVEN_BACK,
    OUTCOME_LOSS, /* it is given back because something outside cut its run off */
} outcome_kind;

/* What became of a job that this daemon held. */
typedef struct outcome {
    STAILQ_ENTRY(outcome) next;
    tenure tenure;
    outcome_kind kind;
    pieces pieces; /* to be written first */
    job_costs costs;
    int64_t timeout_ms; /* that a job which is given back has named */

    wire_status status; /* this and the next two are for a result */
    int64_t answer_count;
    double objective;

    bool has_ended_job; /* set by the actor, and true only if the round has recorded it */

    size_t size;
    uint8_t bytes[]; /* a result's packed Reply, or the cause of a loss as text */
} outcome;

typedef STAILQ_HEAD(outcomes, outcome) outcomes;

outcome *outcome_of_reply(const tenure *of, const wire_reply *reply);
/* `loss` is its cause, or NULL if the job is only given back. */
outcome *outcome_of_return(const tenure *of, job_costs costs, int64_t timeout_ms, const char *loss);
void outcome_destroy(outcome *self);
void outcomes_clear(outcomes *all);

/* The bytes that it writes. */
size_t outcome_weight(const outcome *self);

/* Asks for the oldest waiting jobs of a lane. The first `starting` are to run at once, and the rest
 * are fetched ahead. */
typedef struct claim {
    STAILQ_ENTRY(claim) next;
    struct backlog *from; /* the loop's alone */
    const char *lane_name;
    size_t starting, count;
    job_needs most;

    STAILQ_HEAD(, claimed_job) jobs;
} claim;

typedef struct claimed_job {
    STAILQ_ENTRY(claimed_job) next;
    tenure tenure;
    const char *client, *owner;
    int64_t age_ms;
    wire_bytes request;

    job_costs costs; /* of its earlier runs */
    bool has_saved;
    saved_work saved[SAVED_PARTS];
} claimed_job;

/* Releases its jobs. */
void claim_clear(claim *self);

/* Tells the database how a held job is doing, and learns whether it should go on. */
typedef struct job_report {
    STAILQ_ENTRY(job_report) next;
    tenure tenure;
    Puzzled__V1__JobState state;
    job_costs costs;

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
    /* From the loop. */
    store_calls calls[CALL_KINDS];
    size_t call_counts[CALL_KINDS];
    outcomes outcomes;
    pieces pieces;
    size_t size; /* of those three */
    STAILQ_HEAD(, claim) claims;
    int64_t claim_bytes; /* no further job is claimed once so many bytes have been */
    bool is_tick;        /* time to report, renew the lease and tidy up */
    STAILQ_HEAD(, job_report) reports;
    bool is_stopping; /* if the daemon dies now, that does not count against its jobs */

    /* From the actor. */
    bool is_connected, has_reconnected;
    char store_id[STORE_ID_SIZE];
    unsigned failures;
    error_text failure; /* the first */
    bool has_written;
    bool has_saved, has_recorded; /* its pieces, and its outcomes */
    bool wants_tick;              /* a held job may have been killed, or there is more to tidy up */
    row_list changed;             /* jobs for which a fetch may have news, from any daemon */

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

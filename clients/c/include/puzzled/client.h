/*
 * The puzzled client library, for C99 or C++11 and later.
 *
 *     char error[256];
 *     puzzled_client *client = puzzled_client_new(NULL, error, sizeof error);
 *     puzzled_client_reply *reply = puzzled_client_solve(client, plugin, text, strlen(text));
 *     puts(reply->status == PUZZLED_STATUS_OK ? reply->data : reply->message);
 *     puzzled_client_reply_destroy(reply);
 *     puzzled_client_destroy(client);
 *
 * Build with `pkg-config --cflags --libs puzzled-client`, or link CMake's puzzled::client.
 *
 * Replies. Every request gets exactly one reply, which also carries any failure to reach a daemon.
 * A request that is refused or lost is sent again, and waits through a daemon's restart. The manual
 * has the rules, under "Retries" in c-client.md.
 *
 * Batches. A stream of quick jobs that differ only in their puzzle, answer or seed travels in
 * batches. Each job still has its own id, reply, deadline and cancel. See puzzled_client_flush.
 *
 * Versions. The daemon must be of this library's release, or of a later one.
 *
 * Threads. A client belongs to one thread at a time, and does not survive fork. Clients share
 * nothing. A client connects, retries and reports progress only inside its functions. The library
 * installs no signal handler and prints nothing.
 *
 * Growth. Later versions only append fields and enum values. Zero the structs that you pass in and
 * set their struct_size; a field that is zero takes its default. They are copied, along with all
 * that they point to.
 */
#ifndef PUZZLED_CLIENT_H
#define PUZZLED_CLIENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PUZZLED_CLIENT_DEFAULT_ENDPOINT "tcp://127.0.0.1:7117"

/* How a request ended. The values below 1000 are those of puzzled.proto, and a newer daemon may
 * send more. */
typedef enum puzzled_client_status {
    PUZZLED_STATUS_OK = 1,

    /* A definite no. The reply still has the plugin's output. */
    PUZZLED_STATUS_UNSOLVABLE = 3,
    PUZZLED_STATUS_WRONG_ANSWER = 4,

    /* The request is at fault, or the keys are. */
    PUZZLED_STATUS_INVALID_INPUT = 5,
    PUZZLED_STATUS_BAD_REQUEST = 6,
    PUZZLED_STATUS_UNKNOWN_PLUGIN = 7,
    PUZZLED_STATUS_UNSUPPORTED = 8,
    PUZZLED_STATUS_TOO_LARGE = 9,
    PUZZLED_STATUS_UNAUTHORIZED = 10,

    /* Still so at the last attempt. */
    PUZZLED_STATUS_BUSY = 11,
    PUZZLED_STATUS_SHUTTING_DOWN = 12,

    /* The job ended without an answer. */
    PUZZLED_STATUS_GAVE_UP = 13,
    PUZZLED_STATUS_TIMEOUT = 14,
    PUZZLED_STATUS_CANCELLED = 15,
    PUZZLED_STATUS_OUT_OF_MEMORY = 16,
    PUZZLED_STATUS_PLUGIN_FAILED = 17,
    PUZZLED_STATUS_INTERNAL = 18,

    /* Only for PUZZLED_CLIENT_FETCH. */
    PUZZLED_STATUS_UNFINISHED = 19,     /* the job waits or runs; ask again */
    PUZZLED_STATUS_UNKNOWN_TICKET = 20, /* no such job, or it is no longer kept */

    /* The library's own. */
    PUZZLED_STATUS_UNREACHABLE = 1000, /* no daemon answers at any endpoint */
    PUZZLED_STATUS_LOST = 1001,        /* the last attempt was sent, and never answered */

    PUZZLED_STATUS_MAX = INT32_MAX /* not a status: it fixes the type's width */
} puzzled_client_status;

typedef enum puzzled_client_kind {
    /* Jobs, which a plugin runs. */
    PUZZLED_CLIENT_SOLVE = 0,
    PUZZLED_CLIENT_CHECK = 1,
    PUZZLED_CLIENT_GENERATE = 2,

    /* Calls to one daemon. The reply's data is the serialized message of puzzled.proto that its
     * format names, such as "puzzled.v1.StatsReply". Its details hold the gist. */
    PUZZLED_CLIENT_PING = 3,         /* details: "version" */
    PUZZLED_CLIENT_LIST_PLUGINS = 4, /* details: each plugin's name and version */
    PUZZLED_CLIENT_RELOAD = 5,       /* details: the same, after the scan; see `refused` */
    PUZZLED_CLIENT_STATS = 6,
    PUZZLED_CLIENT_LIST_JOBS = 7, /* details: "total", how many jobs match; see `tickets` */
    PUZZLED_CLIENT_KILL = 8,      /* details: "count", how many jobs matched */

    /* The reply that a stored job would have had, from whichever endpoint knows its
     * ticket. While it is UNFINISHED, the data is a "puzzled.v1.JobInfo", and the details are
     * "state" ("waiting", "running" or "paused") and the last progress: "fraction" and "note". */
    PUZZLED_CLIENT_FETCH = 9,

    /* A call to one daemon, for admins: serves the version of `plugin` that served before this one,
     * until its files change again. The reply is that of RELOAD. */
    PUZZLED_CLIENT_ROLLBACK = 10,

    PUZZLED_CLIENT_KIND_MAX = INT32_MAX /* not a kind: it fixes the type's width */
} puzzled_client_kind;

/* A priority orders this client's own work. It never takes from another client's share. */
typedef enum puzzled_client_priority {
    PUZZLED_PRIORITY_NORMAL = 0,
    PUZZLED_PRIORITY_HIGH = 1, /* goes before this client's other jobs, and may pause them */
    PUZZLED_PRIORITY_LOW = 2,  /* runs only on cores that nobody else wants */

    PUZZLED_PRIORITY_MAX = INT32_MAX /* not a priority: it fixes the type's width */
} puzzled_client_priority;

/* Why an answer was stopped early. A newer daemon may send more values. */
typedef enum puzzled_client_stop_reason {
    PUZZLED_STOP_REASON_NONE = 0, /* it was not */
    PUZZLED_STOP_REASON_DEADLINE = 1,
    PUZZLED_STOP_REASON_RUN_TIMEOUT = 2,
    PUZZLED_STOP_REASON_CANCEL = 3,   /* a cancel or a kill */
    PUZZLED_STOP_REASON_SHUTDOWN = 4, /* and no other daemon gave a better answer */
    PUZZLED_STOP_REASON_FAILURE = 5,  /* the plugin crashed or failed; a warning has the cause */
    PUZZLED_STOP_REASON_RULE = 6,     /* stop_at, stop_stalled_ms, or a rule of the solver's own */

    PUZZLED_STOP_REASON_MAX = INT32_MAX /* not a reason: it fixes the type's width */
} puzzled_client_stop_reason;

/* Which way an objective is better. */
typedef enum puzzled_client_sense {
    PUZZLED_CLIENT_SENSE_UNKNOWN = 0,
    PUZZLED_CLIENT_MINIMIZE = 1,
    PUZZLED_CLIENT_MAXIMIZE = 2,

    PUZZLED_CLIENT_SENSE_MAX = INT32_MAX /* not a sense: it fixes the type's width */
} puzzled_client_sense;

/* For puzzled_client_request.wait_ms. */
#define PUZZLED_CLIENT_WAIT_FOREVER UINT32_MAX

typedef struct puzzled_client puzzled_client;
typedef struct puzzled_client_reply puzzled_client_reply;

/* An option or a detail. This struct never grows. */
typedef struct puzzled_client_pair {
    const char *key;
    const char *value;
} puzzled_client_pair;

/* A further input of a job, such as a model's data. This struct never grows. */
typedef struct puzzled_client_file {
    const char *name; /* a plain file name, with no folder */
    const void *data;
    size_t size;
} puzzled_client_file;

typedef struct puzzled_client_config {
    size_t struct_size;

    /* ZeroMQ endpoints; each request goes to the least busy. Default: those in $PUZZLED_ENDPOINT,
     * separated by commas, or else PUZZLED_CLIENT_DEFAULT_ENDPOINT. */
    const char *const *endpoints;
    size_t endpoint_count;

    /* For CURVE, both of these: certificate files as `puzzlectl keygen` and czmq write them. The
     * client's secret key is read from key_file + "_secret" if that exists. */
    const char *key_file;
    const char *server_key_file;

    uint32_t window; /* requests submitted and not yet received: 256, at most 1,048,576 */
    /* How often a request may meet BUSY or be lost: 10. With 1 it is never sent again. */
    uint32_t attempts;
    uint32_t grace_ms; /* how long after its timeout or cancel a reply may come: 2,000 */
    /* How long a request waits while nothing listens at any endpoint: 1,000. A daemon that this
     * client has reached gets 120 times as long to come back. */
    uint32_t connect_timeout_ms;

    /* The most jobs in one batch. With 1, every job leaves alone and at once. Default: the library
     * chooses by the window and by how quick the jobs are. */
    size_t max_batch;
} puzzled_client_config;

/* It, and its note, live until the callback returns. */
typedef struct puzzled_client_progress {
    uint64_t id;
    void *user;
    double fraction;  /* from 0 to 1, or negative if the plugin cannot tell */
    const char *note; /* for people; may be empty */
    uint64_t elapsed_us;
    /* In a search for the fewest steps: those of the best answer so far, and a bound
     * that no answer is below. Each is 0 if the plugin does not say. */
    uint64_t steps, lower_bound;
} puzzled_client_progress;

/* A piece of what a solver prints beside its answer. It lives until the callback returns. */
typedef struct puzzled_client_log {
    uint64_t id;
    void *user;
    /* Any bytes, control characters too, and a NUL after them. It may end within a line. */
    const char *data;
    size_t size;
    uint64_t missed; /* the bytes just before these that never came, as the client was behind */
} puzzled_client_log;

/* Strings are UTF-8, and NULL is the same as "". Fields that its kind does not use are ignored. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): fields are only ever appended */
typedef struct puzzled_client_request {
    size_t struct_size;
    puzzled_client_kind kind;
    /* For each attempt, from its arrival at the daemon. Default: the plugin's own. If it is set, it
     * also bounds the wait for a restart. */
    uint32_t timeout_ms;

    const char *plugin;
    const puzzled_client_pair *options;
    size_t option_count;

    const void *puzzle; /* solve and check */
    size_t puzzle_size;
    const char *format;        /* default: the plugin recognises it */
    const char *output_format; /* solve and generate; default: the puzzle's own */

    const void *answer; /* check */
    size_t answer_size;
    const char *answer_format; /* default: the puzzle's own */

    uint64_t seed; /* generate */

    /* Called at most ten times a second, from inside solve, call or receive. Of this client's
     * functions it may use puzzled_client_cancel alone. A fetch that waits also calls it. */
    void (*on_progress)(puzzled_client *client, const puzzled_client_progress *progress);
    void *user; /* handed back in the progress and the reply */

    puzzled_client_priority priority;
    /* Bounds a job's own running time, which leaves out waiting and pauses. With it and no
     * timeout_ms, the job may wait for any time. */
    uint32_t run_timeout_ms;
    /* A job's label in the daemon's log and listing, such as a trace id: up to 128 bytes. For
     * list_jobs and kill: only the jobs with this tag. */
    const char *tag;

    /* Stores the job in the daemon, where it outlives this client. The reply comes once it is on
     * disk: OK, with a ticket for fetch and no result. */
    bool detach;
    /* With detach: up to 128 bytes. While the job is kept, another with the same key stores nothing
     * and gets the same ticket. Default: a random one, so that a resend stores no second job. */
    const char *idempotency_key;

    const char *ticket; /* fetch: the stored job; kill: only this one, and those in `numbers` */
    uint32_t wait_ms;   /* fetch: how long to wait for its end, or PUZZLED_CLIENT_WAIT_FOREVER */

    uint32_t limit;          /* list_jobs: the most to list; default 100, and at most 10,000 */
    const char *client_name; /* list_jobs and kill: only this client's jobs, as they are listed */
    /* kill: only the jobs with these numbers, and that of `ticket`. Each daemon has its own
     * numbers, so a client with several endpoints refuses them with BAD_REQUEST. */
    const uint64_t *numbers;
    size_t number_count;

    /* Since 1.2, as is all that follows. For solve: the name of the file that the puzzle came from,
     * with no folder, and up to 64 further inputs. A job that has `files` is never batched. */
    const char *puzzle_name;
    const puzzled_client_file *files;
    size_t file_count;

    /* Two rules that end a job early, with its best answer: when the objective is as good as
     * stop_at, and when the job has run for stop_stalled_ms without a better answer. */
    double stop_at;
    bool has_stop_at;
    uint32_t stop_stalled_ms;

    /* Called like on_progress, for a job without detach or for a fetch. on_answer gets each better
     * answer of a job that goes on, or only the newest if the client is behind. It has the status
     * OK, and lives until the callback returns. on_log gets each byte of the log at most once, to
     * its end; a job that is run again starts its log anew. */
    void (*on_answer)(puzzled_client *client, const puzzled_client_reply *answer);
    void (*on_log)(puzzled_client *client, const puzzled_client_log *log);
    bool want_log;  /* a job without detach, or a fetch: fills the reply's `log` */
    bool want_best; /* fetch: fills `best` in an UNFINISHED reply */

    /* list_jobs: the stored jobs whose results are kept, in the order in which they were stored,
     * and with after_ticket only those after that one, to go on from an earlier list. */
    bool finished;
    const char *after_ticket;
} puzzled_client_request;

/* No string in it is NULL. It may outlive its client. */
struct puzzled_client_reply {
    uint64_t id;
    void *user;
    puzzled_client_status status;
    uint32_t attempts;   /* how often the request was sent */
    const char *message; /* for people; may be empty */

    /* The place that the message is about, from 1, or 0 if there is none. The message then starts
     * with that place in words, up to its first ": ". */
    uint64_t line;
    uint64_t column;
    bool in_answer; /* the place is in the checked answer, not in the puzzle */

    /* The rest is the result: empty unless the status is OK, UNSOLVABLE or WRONG_ANSWER. */
    bool binary;        /* the data is not text */
    bool optimal;       /* it is proven that no answer is better */
    bool stopped_early; /* the best answer so far; see stop_reason */
    const char *data;   /* the answer, or the generated puzzle; a NUL follows it */
    size_t size;
    const char *format;
    uint64_t steps;
    const puzzled_client_pair *details;
    size_t detail_count;
    const char *const *warnings;
    size_t warning_count;
    const char *plugin_version;
    uint64_t queue_us; /* a job has its times and costs whatever its status */
    uint64_t solve_us;

    puzzled_client_stop_reason stop_reason;
    /* Names a stored job, after detach or fetch. Empty if it was not stored or not found, which
     * tells a failure of the fetch from a failure of the job. */
    const char *ticket;

    /* Since 1.2, as is all that follows. The answer's value, and a bound that no answer is better
     * than. Each is NaN if the solver gives none. */
    double objective;
    double bound;
    puzzled_client_sense sense;

    /* Over all the job's threads and processes. Both are 0 for a library's job of under 10 ms. */
    uint64_t cpu_us;
    uint64_t peak_memory_bytes;

    /* With want_log: the last 64 KiB of the log, and a NUL. They end at log_end, which
     * counts from the log's start. */
    const char *log;
    size_t log_size;
    uint64_t log_end;

    /* For fetch: what the job was stored with, and while it is UNFINISHED its best answer so far,
     * or NULL. That is a part of this reply: do not destroy it. */
    const char *plugin;
    const char *tag;
    const char *puzzle_name;
    const puzzled_client_reply *best;

    /* For list_jobs: the tickets of the stored jobs that are listed. */
    const char *const *tickets;
    size_t ticket_count;

    /* For list_plugins, reload and rollback: each plugin whose files are refused, and the reason.
     * An earlier version of it may still serve. */
    const puzzled_client_pair *refused;
    size_t refused_count;
};

#if defined(__GNUC__)
#pragma GCC visibility push(default)
#endif

/* Makes a client, without waiting for a daemon. `config` may be NULL. For a malformed
 * endpoint, key file or config it returns NULL, and writes the reason to `error` like snprintf. */
puzzled_client *puzzled_client_new(const puzzled_client_config *config, char *error,
                                   size_t error_size);

/* Cancels the pending requests, which get no reply, and closes the connections. It waits up to
 * 100 ms for the cancels to leave. NULL is allowed. */
void puzzled_client_destroy(puzzled_client *self);

/* Blocking: these wait for their own reply, through signals, and need no room in the window. They
 * return NULL only for lack of memory. */
puzzled_client_reply *puzzled_client_solve(puzzled_client *self, const char *plugin,
                                           const void *puzzle, size_t puzzle_size);
puzzled_client_reply *puzzled_client_call(puzzled_client *self,
                                          const puzzled_client_request *request);

/* Pipelined: starts a request without waiting, and returns its id. Returns 0 with errno EAGAIN if
 * the window is full: receive a reply first. Any other failure comes as the reply. */
uint64_t puzzled_client_submit(puzzled_client *self, const puzzled_client_request *request);

/* While quick jobs are in flight, submit may keep more of the same kind for a batch,
 * until that is full or the client next waits for a reply. This sends them now. Only a caller that
 * submits and then turns to other work has any use for it; an event loop has none. */
void puzzled_client_flush(puzzled_client *self);

/* Returns the next reply to a submitted request, in any order. Waits up to `wait_ms` for it, or
 * without limit if that is negative. Otherwise returns NULL, with errno EAGAIN if the time is up,
 * EINTR if a signal came, ENOMSG if no request is pending, or ENOMEM if a reply is lost for
 * lack of memory. */
puzzled_client_reply *puzzled_client_receive(puzzled_client *self, int wait_ms);

/* How many requests have been submitted and not yet received. */
size_t puzzled_client_pending(const puzzled_client *self);

/* Asks for a request to end now, and returns false if it already has. It still gets its reply,
 * within the grace and a program's stop_grace: CANCELLED, or OK with stopped_early, or anything
 * else if it was finishing. */
bool puzzled_client_cancel(puzzled_client *self, uint64_t id);

/* For an event loop: a descriptor that is readable whenever the client has work to do, timers
 * included. Then call puzzled_client_receive(self, 0) until it returns NULL. It stays the same
 * for the client's life. Do not read or close it. */
int puzzled_client_fd(puzzled_client *self);

/* NULL is allowed. */
void puzzled_client_reply_destroy(puzzled_client_reply *reply);

/* A status in lower case, such as "invalid_input", or "unknown". */
const char *puzzled_client_status_name(puzzled_client_status status);

/* A reason in lower case, such as "run_timeout": "" for none, or else "unknown". */
const char *puzzled_client_stop_reason_name(puzzled_client_stop_reason reason);

/* The library's version, as MAJOR.MINOR.PATCH. */
const char *puzzled_client_version(void);

#if defined(__GNUC__)
#pragma GCC visibility pop
#endif

#ifdef __cplusplus
}
#endif

#endif

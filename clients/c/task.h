/* One request of the caller's, from submit until its reply is handed over.
 *
 *        .-> HELD ----.
 *        |            v
 *     WAITING -----> SENT -> DONE
 *        ^            |
 *        |- PAUSED <--|  refused or lost
 *        `- BLOCKED <-'  refused for lack of room
 */
#pragma once

#include "millis.h"
#include "spec.h"

#include <sys/queue.h>

typedef enum task_state {
    TASK_FREE,
    TASK_WAITING, /* for a connection that suits it */
    TASK_HELD,    /* until its batch leaves */
    TASK_BLOCKED, /* until its route has room */
    TASK_SENT,
    TASK_PAUSED, /* before it is sent again */
    TASK_DONE,
} task_state;

typedef struct task_list {
    TAILQ_HEAD(, task) tasks;
    size_t count;
    size_t bytes; /* of their inputs */
} task_list;

enum { SMALL_INPUT = 48 };

typedef struct task {
    TAILQ_ENTRY(task) siblings;
    task_list *list; /* the one that it is on, or NULL */
    millis due;      /* when its state runs out */
    uint64_t id;     /* later requests have higher ones, and every attempt alone has the same */
    void *user;
    spec *spec; /* NULL if the request was malformed */
    /* Once DONE, its reply, or NULL for lack of memory. Before that, the best answer of the
     * attempts that their daemon did not finish, if there is one. */
    puzzled_client_reply *reply;
    puzzled_client_reply *latest; /* the last answer that this attempt has sent ahead, or NULL */

    struct route *route; /* where it was last sent */
    struct batch *batch; /* while SENT as an item */
    uint32_t item;
    uint32_t sends;
    uint32_t setbacks; /* the sends that count against the limit on attempts */
    task_state state;
    millis sent_at;
    millis deadline;     /* the caller's own, which ends the wait for a restart, or NEVER */
    millis cancelled_at; /* or NEVER */
    millis waited;       /* for a connection, since it was last sent */
    bool awaited;        /* by a blocking call, so that receive does not see it */
    bool lacked_room;    /* when it was sent */
    bool has_asked;      /* for its plugin's settings, which will say whether its reply is late */

    /* What the callbacks have had. */
    uint64_t log_end;
    uint64_t answer_count; /* fetch */

    union {
        uint64_t seed;     /* generate */
        millis wait_until; /* fetch */
    };
    uint32_t puzzle_size;
    uint32_t answer_size;
    uint32_t name_size; /* with its NUL, or 0 */
    uint32_t file_bytes;
    char *input; /* the puzzle, and then the answer or the puzzle's name */
    char small_input[SMALL_INPUT];
} task;

/* The jobs that left in one request. It lives while any of them is SENT. */
typedef struct batch {
    uint64_t id;
    uint32_t count;
    uint32_t unanswered;
    task *items[]; /* NULL for one that is no longer SENT in this batch */
} batch;

static inline size_t task_input_size(const task *self)
{
    return (size_t)self->puzzle_size + self->answer_size + self->name_size + self->file_bytes;
}

static inline const char *task_puzzle_name(const task *self)
{
    return self->name_size ? self->input + self->puzzle_size : "";
}

static inline bool task_is_cancelled(const task *self)
{
    return self->cancelled_at != NEVER;
}

/* Whether it is a fetch that is to go on waiting for its job to end. */
static inline bool task_is_waiting_fetch(const task *self, millis now)
{
    return self->spec->request.kind == PUZZLED_CLIENT_FETCH && now < self->wait_until;
}

static inline void task_list_init(task_list *self)
{
    *self = (task_list){0};
    TAILQ_INIT(&self->tasks);
}

/* NULL if it is empty. */
static inline task *task_list_first(const task_list *self)
{
    return TAILQ_FIRST(&self->tasks);
}

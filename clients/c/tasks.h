/* The table of a client's tasks and batches. Every change of a task's state goes through here. */
#pragma once

#include "task.h"

typedef struct tasks {
    task *all;
    size_t capacity;
    size_t touched; /* the tasks from here on have never been used */
    task_list free;
    task_list waiting; /* but for those that no ready route suits */
    task_list done;    /* but for awaited ones */
    size_t unfinished;
    millis next_due; /* no task runs out before then */
    void *batches;   /* a tree of tsearch, by id */
    spec_cache specs;
    uint64_t serial;
} tasks;

/* Call tasks_close even if this fails. */
bool tasks_open(tasks *self, size_t capacity);
void tasks_close(tasks *self);

/* Makes a task with a new id above 1, on no list. There must be room. If the request is malformed,
 * the task is already DONE. */
task *tasks_add(tasks *self, const puzzled_client_request *request, bool awaited);

/* The task with this id, unless it is done. */
task *tasks_find(tasks *self, uint64_t id);

/* Changes the state, and moves the task to the end of a list, or off its list for NULL. */
void tasks_move(tasks *self, task *job, task_state state, task_list *list, millis due);
void tasks_set_due(tasks *self, task *job, millis due);

/* Makes a task WAITING. Its wait is counted in steps, not by the clock, because connecting makes no
 * headway while the caller is away. */
enum { WAIT_STEP_MS = 50 };
void tasks_enqueue(tasks *self, task *job, millis now);

/* Every task ends here, once. If it has kept an answer, the better of the two is its reply. */
void tasks_finish(tasks *self, task *job, puzzled_client_reply *reply);
void tasks_fail(tasks *self, task *job, const failure *why);
void tasks_finish_cancelled(tasks *self, task *job);

/* Takes over an answer of an attempt that goes on. */
void task_note_answer(task *job, puzzled_client_reply *answer);

/* Takes over the answer of an attempt that its daemon did not finish, in case no later attempt
 * gives a better one. */
void task_keep_answer(task *job, puzzled_client_reply *reply);

/* Frees a task that is DONE, and returns its reply, or NULL for lack of memory. */
puzzled_client_reply *tasks_collect(tasks *self, task *job);

/* Makes a batch with a new id of the first `count` tasks of a list. The caller then moves them all
 * out of their state. Returns NULL for lack of memory. */
batch *tasks_add_batch(tasks *self, const task_list *list, uint32_t count);
batch *tasks_find_batch(tasks *self, uint64_t id);

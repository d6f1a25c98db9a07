/* Shares numbered tasks among the threads of a search, the caller's included.
 *
 * Tasks end in any order. So that a search takes the same course with any number of threads, what
 * they leave behind, and the work that they count, must not depend on that order.
 *
 * When the search wants a pause, the crew finishes the tasks that it has begun. One number then
 * says how far it has come, and the caller's thread is alone, to publish or to save. */
#pragma once

#include "search.h"

typedef struct crew crew;

/* `member` tells the threads apart, from 0 to below crew_size. Returns false if it has not
 * finished. A search that is resumed does that task again, and some after it. */
typedef bool crew_task(void *context, crew *team, unsigned member, uint64_t task);

/* The most threads that this search uses. */
unsigned crew_size(const search *run);

/* Runs the tasks from *next to below `count`. At each pause and at the end, *next is the first that
 * is not finished. Returns false if the search must end, or if search->work has passed `until`. */
bool crew_run(search *run, uint64_t until, uint64_t *next, uint64_t count, crew_task *task,
              void *context);

/* A task holds the lock while it touches the search, or anything else that tasks change. */
void crew_lock(crew *self);

/* Counts the work that the task has done since it last did so, and releases the lock. Returns false
 * if the task may return unfinished. */
bool crew_unlock(crew *self, uint64_t work);

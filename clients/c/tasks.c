#include "tasks.h"

#include "reply.h"
#include "sized.h"

#include <search.h>
#include <stdlib.h>
#include <unistr.h>

bool tasks_open(tasks *self, size_t capacity)
{
    *self = (tasks){.all = calloc(capacity, sizeof(task)), .capacity = capacity, .next_due = NEVER};
    task_list_init(&self->free);
    task_list_init(&self->waiting);
    task_list_init(&self->done);
    return self->all != NULL;
}

static void drop_input(task *job)
{
    if (job->input != job->small_input)
        free(job->input);
    job->input = job->small_input;
    job->puzzle_size = job->answer_size = job->name_size = job->file_bytes = 0;
}

void tasks_close(tasks *self)
{
    for (task *job = self->all; job && job < self->all + self->touched; job++) {
        if (job->state != TASK_FREE) {
            puzzled_client_reply_destroy(job->reply);
            puzzled_client_reply_destroy(job->latest);
            spec_release(job->spec);
            drop_input(job);
        }
    }
    tdestroy(self->batches, free);
    spec_cache_close(&self->specs);
    free(self->all);
}

/* An id names its task's place, so that a reply finds it without a search. */
static uint64_t new_id(tasks *self, size_t place)
{
    return ++self->serial * self->capacity + place;
}

task *tasks_find(tasks *self, uint64_t id)
{
    task *found = &self->all[id % self->capacity];
    bool live = found->state != TASK_FREE && found->state != TASK_DONE;
    return live && found->id == id ? found : NULL;
}

/* Batches */

static int compare_ids(const void *a, const void *b)
{
    uint64_t first = ((const batch *)a)->id;
    uint64_t second = ((const batch *)b)->id;
    return (first > second) - (first < second);
}

batch *tasks_add_batch(tasks *self, const task_list *list, uint32_t count)
{
    batch *added = malloc(sizeof *added + count * sizeof(task *));
    if (!added)
        return NULL;
    *added = (batch){.id = new_id(self, 0), .count = count, .unanswered = count};
    if (!tsearch(added, &self->batches, compare_ids)) {
        free(added);
        return NULL;
    }
    task *job = task_list_first(list);
    for (uint32_t i = 0; i < count; i++, job = TAILQ_NEXT(job, siblings)) {
        added->items[i] = job;
        job->batch = added;
        job->item = i;
    }
    return added;
}

batch *tasks_find_batch(tasks *self, uint64_t id)
{
    batch **found = tfind(&(batch){.id = id}, &self->batches, compare_ids);
    return found ? *found : NULL;
}

static void leave_batch(tasks *self, task *job)
{
    batch *left = job->batch;
    job->batch = NULL;
    left->items[job->item] = NULL;
    if (--left->unanswered == 0) {
        tdelete(left, &self->batches, compare_ids);
        free(left);
    }
}

/* States */

static void relist(task *job, task_list *list)
{
    if (job->list) {
        TAILQ_REMOVE(&job->list->tasks, job, siblings);
        job->list->count--;
        job->list->bytes -= task_input_size(job);
    }
    if (list) {
        TAILQ_INSERT_TAIL(&list->tasks, job, siblings);
        list->count++;
        list->bytes += task_input_size(job);
    }
    job->list = list;
}

void tasks_set_due(tasks *self, task *job, millis due)
{
    job->due = due;
    self->next_due = earlier(self->next_due, due);
}

void tasks_move(tasks *self, task *job, task_state state, task_list *list, millis due)
{
    if (job->batch && state != TASK_SENT)
        leave_batch(self, job);
    relist(job, list);
    job->state = state;
    tasks_set_due(self, job, due);
}

void tasks_enqueue(tasks *self, task *job, millis now)
{
    tasks_move(self, job, TASK_WAITING, &self->waiting, now + WAIT_STEP_MS);
}

/* Starting */

static bool copy_input(task *job, const puzzled_client_request *request, failure *why)
{
    bool has_answer = request->kind == PUZZLED_CLIENT_CHECK;
    size_t puzzle = has_answer || request->kind == PUZZLED_CLIENT_SOLVE ? request->puzzle_size : 0;
    size_t answer = has_answer ? request->answer_size : 0;
    if ((puzzle && !request->puzzle) || (answer && !request->answer))
        return fail_for_null(why);
    const char *name = request->kind == PUZZLED_CLIENT_SOLVE ? request->puzzle_name : NULL;
    size_t name_size = name && *name ? strlen(name) + 1 : 0;
    if (name_size && u8_check((const uint8_t *)name, name_size))
        return fail(why, PUZZLED_STATUS_BAD_REQUEST, "the puzzle's name is not UTF-8");
    if (puzzle > INT32_MAX || answer + name_size > INT32_MAX - puzzle)
        return fail_for_protobuf(why);
    if (puzzle + answer + name_size > SMALL_INPUT &&
        !(job->input = malloc(puzzle + answer + name_size)))
        return fail_for_memory(why);
    if (puzzle)
        memcpy(job->input, request->puzzle, puzzle);
    if (answer)
        memcpy(job->input + puzzle, request->answer, answer);
    if (name_size)
        memcpy(job->input + puzzle, name, name_size);
    job->name_size = (uint32_t)name_size;
    job->puzzle_size = (uint32_t)puzzle;
    job->answer_size = (uint32_t)answer;
    job->file_bytes = (uint32_t)job->spec->file_bytes;
    return true;
}

/* A stored job's timeout is for its run, and says nothing of how long its caller will wait. */
static millis deadline_of(const puzzled_client_request *used)
{
    millis span = (used->detach ? 0 : (millis)used->timeout_ms) + used->wait_ms;
    return span == 0 || used->wait_ms == PUZZLED_CLIENT_WAIT_FOREVER ? NEVER : millis_now() + span;
}

static bool fill(tasks *self, task *job, const puzzled_client_request *request, failure *why)
{
    puzzled_client_request resized;
    if (request->struct_size != sizeof resized) {
        if (!sized_copy(&resized, sizeof resized, request, why))
            return false;
        request = &resized;
    }
    job->user = request->user;
    if (request->kind != PUZZLED_CLIENT_FETCH)
        job->seed = request->seed;
    else if (request->wait_ms == PUZZLED_CLIENT_WAIT_FOREVER)
        job->wait_until = NEVER;
    else
        job->wait_until = millis_now() + request->wait_ms;
    job->spec = spec_cache_get(&self->specs, request, why);
    if (!job->spec)
        return false;
    job->deadline = deadline_of(&job->spec->request);
    return copy_input(job, request, why);
}

task *tasks_add(tasks *self, const puzzled_client_request *request, bool awaited)
{
    static const task blank = {.state = TASK_WAITING, .due = NEVER, .cancelled_at = NEVER};
    task *job = task_list_first(&self->free);
    if (job)
        relist(job, NULL);
    else
        job = &self->all[self->touched++];
    memcpy(job, &blank, offsetof(task, input));
    job->input = job->small_input;
    job->id = new_id(self, (size_t)(job - self->all));
    job->awaited = awaited;
    self->unfinished++;
    failure why;
    if (!fill(self, job, request, &why))
        tasks_fail(self, job, &why);
    return job;
}

/* Ending */

static bool is_better(const puzzled_client_reply *reply, const puzzled_client_reply *kept)
{
    return reply && reply_has_result(reply) &&
           (!reply->stopped_early || !reply_is_worse(reply, kept));
}

static void keep_better(task *job, puzzled_client_reply *reply)
{
    bool replaces = !job->reply || is_better(reply, job->reply);
    puzzled_client_reply_destroy(replaces ? job->reply : reply);
    if (replaces)
        job->reply = reply;
}

void task_note_answer(task *job, puzzled_client_reply *answer)
{
    puzzled_client_reply_destroy(job->latest);
    job->latest = answer;
}

void task_keep_answer(task *job, puzzled_client_reply *reply)
{
    reply->stopped_early = true;
    reply->stop_reason = PUZZLED_STOP_REASON_SHUTDOWN;
    reply_add_warning(reply, "the daemon shut down, and no later attempt gave a better answer");
    keep_better(job, reply);
}

void tasks_finish(tasks *self, task *job, puzzled_client_reply *reply)
{
    if (job->reply)
        keep_better(job, reply);
    else
        job->reply = reply;
    if (job->latest)
        task_note_answer(job, NULL);
    self->unfinished--;
    tasks_move(self, job, TASK_DONE, NULL, NEVER);
    drop_input(job);
    if (!job->awaited)
        relist(job, &self->done);
}

void tasks_fail(tasks *self, task *job, const failure *why)
{
    tasks_finish(self, job, reply_from_failure(why));
}

void tasks_finish_cancelled(tasks *self, task *job)
{
    tasks_fail(self, job, &(failure){PUZZLED_STATUS_CANCELLED, "cancelled"});
}

puzzled_client_reply *tasks_collect(tasks *self, task *job)
{
    puzzled_client_reply *reply = job->reply;
    if (reply)
        reply_address(reply, job->id, job->user, job->sends);
    spec_release(job->spec);
    tasks_move(self, job, TASK_FREE, &self->free, NEVER);
    return reply;
}

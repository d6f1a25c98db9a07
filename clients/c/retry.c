#include "retry.h"

#include <stdlib.h>

enum { FIRST_PAUSE_MS = 50, LONGEST_PAUSE_MS = 2000, SHUN_MS = 1000 };

/* Doubles with every send. The random half keeps clients from coming back all at once. */
static millis next_pause(retry *self, const task *job)
{
    millis longest = FIRST_PAUSE_MS;
    for (uint32_t i = 1; i < job->sends && longest < LONGEST_PAUSE_MS; i++)
        longest *= 2;
    millis half = earlier(longest, LONGEST_PAUSE_MS) / 2;
    return half + rand_r(&self->jitter) % (half + 1);
}

/* Pauses a request or ends it as cancelled. Returns false instead if it is not to go again. */
static bool try_again(retry *self, task *job, bool is_free, millis now)
{
    job->route->shunned_until = now + SHUN_MS;
    job->setbacks += self->attempts == 1 || !is_free;
    /* After a restart, the numbers of a kill would name other jobs. A second rollback would undo
     * the first. */
    const puzzled_client_request *request = &job->spec->request;
    bool is_repeatable = request->number_count == 0 && request->kind != PUZZLED_CLIENT_ROLLBACK;
    if (task_is_cancelled(job))
        tasks_finish_cancelled(self->tasks, job);
    else if (job->setbacks < self->attempts && is_repeatable)
        tasks_move(self->tasks, job, TASK_PAUSED, NULL, now + next_pause(self, job));
    else
        return false;
    return true;
}

/* A daemon admits a job that is larger than a client's share only while that client has nothing
 * else there. Among a stream of small jobs that would never be so: the stream has to stop for it.
 */
static bool must_wait_for_room(const task *job, const puzzled_client_reply *reply)
{
    return reply->status == PUZZLED_STATUS_BUSY && job->lacked_room && !task_is_cancelled(job) &&
           kind_is_job(job->spec->request.kind) && job->route->blocked.count == 0;
}

void retry_refusal(retry *self, task *job, puzzled_client_reply *reply, millis now)
{
    route *way = job->route;
    bool is_busy = reply->status == PUZZLED_STATUS_BUSY;
    way->draining |= !is_busy;
    if (!is_busy && job->sends == 1)
        job->spec->store_id[0] = '\0'; /* nothing was stored, so any store will do */

    /* This client's earlier requests are what fills the queue, and they will end. */
    bool is_behind_others = task_list_first(&way->sent)->id < job->id;
    bool is_free = is_busy ? is_behind_others || job->lacked_room || task_is_waiting_fetch(job, now)
                           : now < job->deadline;
    if (self->attempts > 1 && !is_behind_others && must_wait_for_room(job, reply)) {
        tasks_move(self->tasks, job, TASK_BLOCKED, &way->blocked, NEVER);
    } else if (!try_again(self, job, is_free, now)) {
        tasks_finish(self->tasks, job, reply);
        return;
    }
    puzzled_client_reply_destroy(reply);
}

void retry_cut_short(retry *self, task *job, puzzled_client_reply *reply, millis now)
{
    task_note_answer(job, NULL);
    task_keep_answer(job, reply);
    job->route->draining = true;
    if (!try_again(self, job, now < job->deadline, now))
        tasks_finish(self->tasks, job, NULL);
}

void retry_loss(retry *self, task *job, const char *how, millis now)
{
    if (job->latest)
        task_keep_answer(job, job->latest);
    job->latest = NULL;
    if (try_again(self, job, false, now))
        return;
    failure why;
    fail(&why, PUZZLED_STATUS_LOST, "no reply after %" PRIu32 " attempt%s: %s %s", job->sends,
         job->sends == 1 ? "" : "s", job->route->connection.endpoint, how);
    tasks_fail(self->tasks, job, &why);
}

void retry_alone(retry *self, task *job, millis now)
{
    if (task_is_cancelled(job))
        tasks_finish_cancelled(self->tasks, job);
    else
        tasks_enqueue(self->tasks, job, now);
}

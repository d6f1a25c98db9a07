#include "sender.h"

#include "request.h"

#include <string.h>
#include <sys/param.h>

enum {
    CALL_TIMEOUT_MS = 30 * 1000, /* for what a daemon answers without a plugin */
    /* A fetch waits in steps: short ones if its caller watches the job. */
    FETCH_STEP_MS = 20 * 1000,
    WATCHED_FETCH_STEP_MS = 500,

    FEWEST_PENDING = 8, /* of one spec, before its jobs are held */
    /* Until a first reply tells how quick a spec is, so many of its jobs leave alone, which gives
     * every core some. The rest leave in batches so small that they still spread evenly. */
    UNTIMED_ALONE = 256,
    UNTIMED_BATCH = 32,
    MAX_ITEM_BYTES = 16 * 1024,
    MAX_BATCH_BYTES = 256 * 1024,
    BATCHES_PER_QUEUE = 16, /* a quarter of this client's share each */
    ITEM_OVERHEAD = 512,    /* generously, what a daemon counts for a job besides its input */
};

void sender_init(sender *self, tasks *table, routes *ways, const settings *chosen)
{
    *self = (sender){
        .tasks = table, .routes = ways, .max_batch = chosen->max_batch, .grace = chosen->grace};
    for (size_t i = 0; i < OPEN_BATCHES; i++)
        task_list_init(&self->held[i]);
}

/* The spec's request as it goes out now. */
static puzzled_client_request request_for(const task *job, millis now)
{
    puzzled_client_request request = job->spec->request;
    if (request.kind == PUZZLED_CLIENT_FETCH) {
        millis step = request_is_watched(&request) ? WATCHED_FETCH_STEP_MS : FETCH_STEP_MS;
        request.wait_ms = (uint32_t)MAX(0, earlier(job->wait_until - now, step));
    }
    return request;
}

/* When a reply is half a grace late, going by the daemon's flags. */
static millis late_at(const sender *self, const puzzled_client_request *sent,
                      const daemon_info *daemon, millis now)
{
    millis span = sent->detach ? 0 : sent->timeout_ms;
    if (span == 0 && (sent->detach || !kind_is_job(sent->kind)))
        span = CALL_TIMEOUT_MS;
    else if (span == 0)
        span = sent->run_timeout_ms ? daemon->max_timeout_ms : daemon->default_timeout_ms;
    return now + sent->wait_ms + span + self->grace / 2;
}

static void mark_sent(sender *self, task *job, route *way, millis due, millis now)
{
    job->lacked_room = !route_has_room(way, job);
    job->sends++;
    job->route = way;
    job->sent_at = now;
    job->waited = 0;
    if (job->spec->request.kind != PUZZLED_CLIENT_FETCH)
        job->log_end = 0;
    job->has_asked = false;
    tasks_move(self->tasks, job, TASK_SENT, &way->sent, due);
}

static bool encode_alone(zmq_msg_t *frame, const task *job, puzzled_client_request request,
                         const daemon_info *daemon, failure *why)
{
    request.puzzle = job->input;
    request.puzzle_size = job->puzzle_size;
    request.answer = job->input + job->puzzle_size;
    request.answer_size = job->answer_size;
    request.seed = job->seed;
    request.puzzle_name = task_puzzle_name(job);
    if (!request_encode(frame, job->id, &request, (already_seen){job->answer_count, job->log_end}))
        return fail_for_memory(why);
    /* Far enough past its limit, a daemon would drop the connection without a word. */
    size_t size = zmq_msg_size(frame);
    if (size <= daemon->max_request_bytes)
        return true;
    zmq_msg_close(frame);
    return fail_for_size(why, size, daemon->max_request_bytes);
}

static void send_alone(sender *self, task *job, route *way, millis now)
{
    const daemon_info *daemon = &way->connection.daemon;
    puzzled_client_request request = request_for(job, now);
    zmq_msg_t frame;
    failure why;
    if (!encode_alone(&frame, job, request, daemon, &why)) {
        tasks_fail(self->tasks, job, &why);
        return;
    }
    connection_send(&way->connection, &frame);
    mark_sent(self, job, way, late_at(self, &request, daemon, now), now);
    job->spec->sent_untimed++;
    if (request.detach && !*job->spec->store_id)
        memcpy(job->spec->store_id, daemon->store_id, STORE_ID_SIZE);
}

/* Batches */

/* Takes the first jobs of the list, as many as this daemon is sure to take in one request. */
static void gather(batch_inputs *inputs, const task_list *held, const daemon_info *daemon)
{
    uint64_t room = MIN(daemon->max_request_bytes, daemon->max_queue_bytes / BATCHES_PER_QUEUE);
    size_t most = MIN(daemon->max_batch_items, MAX_BATCH_ITEMS);
    task *job = task_list_first(held);
    for (size_t bytes = job->spec->size; job && inputs->count < most; inputs->count++) {
        bytes += task_input_size(job) + ITEM_OVERHEAD;
        if (bytes > room)
            return;
        uint8_t *input = (uint8_t *)job->input;
        inputs->puzzles[inputs->count] = (ProtobufCBinaryData){job->puzzle_size, input};
        inputs->answers[inputs->count] =
            (ProtobufCBinaryData){job->answer_size, input + job->puzzle_size};
        inputs->seeds[inputs->count] = job->seed;
        inputs->names[inputs->count] = task_puzzle_name(job);
        inputs->has_names |= job->name_size > 0;
        job = TAILQ_NEXT(job, siblings);
    }
}

/* Sends the first jobs of the list. Returns false if no batch can be made of them. */
static bool send_batch(sender *self, task_list *held, route *way, millis now)
{
    const daemon_info *daemon = &way->connection.daemon;
    ProtobufCBinaryData puzzles[MAX_BATCH_ITEMS];
    ProtobufCBinaryData answers[MAX_BATCH_ITEMS];
    uint64_t seeds[MAX_BATCH_ITEMS];
    const char *names[MAX_BATCH_ITEMS];
    batch_inputs inputs = {0, puzzles, answers, seeds, names};
    gather(&inputs, held, daemon);
    batch *sent =
        inputs.count > 1 ? tasks_add_batch(self->tasks, held, (uint32_t)inputs.count) : NULL;
    if (!sent)
        return false;

    puzzled_client_request shared = request_for(task_list_first(held), now);
    millis due = late_at(self, &shared, daemon, now);
    zmq_msg_t frame;
    bool is_encoded = request_encode_batch(&frame, sent->id, &shared, &inputs);
    if (is_encoded)
        connection_send(&way->connection, &frame);
    for (size_t i = 0; i < inputs.count; i++) {
        if (is_encoded)
            mark_sent(self, task_list_first(held), way, due, now);
        else
            tasks_finish(self->tasks, task_list_first(held), NULL);
    }
    return true;
}

/* A job that waits for room keeps later ones from taking it. Calls and urgent jobs pass. */
static bool must_queue(const task *job, const route *way)
{
    const puzzled_client_request *request = &job->spec->request;
    return way->blocked.count > 0 && kind_is_job(request->kind) &&
           request->priority != PUZZLED_PRIORITY_HIGH;
}

static void send_held(sender *self, task_list *held, millis now)
{
    for (task *first; (first = task_list_first(held));) {
        route *way = routes_choose(self->routes, first, now);
        if (!way)
            tasks_enqueue(self->tasks, first, now);
        else if (must_queue(first, way))
            tasks_move(self->tasks, first, TASK_BLOCKED, &way->blocked, NEVER);
        else if (!send_batch(self, held, way, now))
            send_alone(self, first, way, now);
    }
}

void sender_flush(sender *self, millis now)
{
    for (size_t i = 0; self->may_hold && i < OPEN_BATCHES; i++)
        send_held(self, &self->held[i], now);
    self->may_hold = false;
}

static bool is_worth_batching(const sender *self, const task *job)
{
    const spec *shared = job->spec;
    return shared->is_shared && shared->references > FEWEST_PENDING && self->max_batch > 1 &&
           job->sends == 0 && !job->awaited && task_input_size(job) <= MAX_ITEM_BYTES &&
           (shared->is_timed ? spec_is_quick(shared) : shared->sent_untimed >= UNTIMED_ALONE);
}

/* The list that holds this spec's jobs, or for NULL an empty one. NULL if there is none. */
static task_list *held_list(sender *self, const spec *shared)
{
    for (task_list *held = self->held; held < self->held + OPEN_BATCHES; held++)
        if ((held->count > 0 ? task_list_first(held)->spec : NULL) == shared)
            return held;
    return NULL;
}

static void hold(sender *self, task *job, task_list *held)
{
    tasks_move(self->tasks, job, TASK_HELD, held, NEVER);
    self->may_hold = true;
    size_t most = job->spec->is_timed ? self->max_batch : MIN(self->max_batch, UNTIMED_BATCH);
    if (held->count >= most || held->bytes >= MAX_BATCH_BYTES)
        send_held(self, held, millis_now());
}

static void open_batch(sender *self, task *job, millis now)
{
    if (!held_list(self, NULL))
        sender_flush(self, now);
    hold(self, job, held_list(self, NULL));
}

/* Returns false if the job is not for a batch that is already open. */
static bool join_batch(sender *self, task *job)
{
    task_list *held = is_worth_batching(self, job) ? held_list(self, job->spec) : NULL;
    if (held)
        hold(self, job, held);
    return held != NULL;
}

/* Routing */

void sender_give_up(sender *self, task *job)
{
    failure why;
    routes_explain(self->routes, job, &why);
    tasks_fail(self->tasks, job, &why);
}

static void send_next(sender *self, task *job, millis now)
{
    route *way = routes_choose(self->routes, job, now);
    if (!way && routes_are_worth_waiting_for(self->routes, job, now)) {
        /* Off the list, where it would be in the way of others. Its timer brings it back. */
        tasks_move(self->tasks, job, TASK_WAITING, NULL, job->due);
    } else if (!way) {
        sender_give_up(self, job);
    } else if (must_queue(job, way)) {
        tasks_move(self->tasks, job, TASK_BLOCKED, &way->blocked, NEVER);
    } else if (is_worth_batching(self, job)) {
        open_batch(self, job, now);
    } else {
        sender_flush(self, now);
        send_alone(self, job, way, now);
    }
}

/* Sends the job that has waited for room, once it has some, and frees those behind it. */
static void unblock(sender *self, route *way, millis now)
{
    task *first = task_list_first(&way->blocked);
    bool is_ready = way->connection.state == CONNECTION_READY;
    if (!first || (is_ready && first->lacked_room && !route_has_room(way, first)))
        return;
    if (is_ready && first->lacked_room)
        send_alone(self, first, way, now);
    while ((first = task_list_first(&way->blocked)))
        tasks_enqueue(self->tasks, first, now);
}

void sender_send_waiting(sender *self, millis now)
{
    for (size_t i = 0; i < self->routes->count; i++)
        unblock(self, &self->routes->all[i], now);
    bool is_open = routes_are_open(self->routes, now);
    for (task *first; (first = task_list_first(&self->tasks->waiting));) {
        if (!is_open && routes_are_worth_waiting_for(self->routes, first, now))
            return;
        if (!join_batch(self, first))
            send_next(self, first, now);
    }
}

void sender_start(sender *self, task *job)
{
    if (join_batch(self, job))
        return;
    millis now = millis_now();
    tasks_enqueue(self->tasks, job, now);
    sender_send_waiting(self, now);
}

bool sender_cancel(task *job, bool whole_batch)
{
    zmq_msg_t frame;
    if (job->state != TASK_SENT || !kind_is_job(job->spec->request.kind) ||
        !request_encode_cancel(&frame, job->batch ? job->batch->id : job->id,
                               job->batch && !whole_batch ? &job->item : NULL))
        return false;
    connection_send(&job->route->connection, &frame);
    return true;
}

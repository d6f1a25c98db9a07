#include "receiver.h"

#include "callbacks.h"

enum {
    BATCH_ITEM = 1,          /* of a BatchReply */
    FETCH_INTERVAL_MS = 100, /* the least, for a daemon that does not wait */
};

/* A fetch that is to wait longer asks again, with all its attempts. */
static void fetch_again(receiver *self, task *job)
{
    job->sends = job->setbacks = 0;
    tasks_move(self->tasks, job, TASK_PAUSED, NULL,
               earlier(job->sent_at + FETCH_INTERVAL_MS, job->wait_until));
}

static bool is_refusal(const puzzled_client_reply *reply)
{
    /* With a ticket, it is how a stored job has ended. */
    return (reply->status == PUZZLED_STATUS_BUSY ||
            reply->status == PUZZLED_STATUS_SHUTTING_DOWN) &&
           !*reply->ticket;
}

/* Takes over a reply. It may be to an earlier attempt, whose answer counts but whose refusal does
 * not. */
static void take_reply(receiver *self, task *job, route *from, puzzled_client_reply *reply,
                       millis now)
{
    bool is_current = job->state == TASK_SENT && job->route == from;
    bool is_fetch = job->spec->request.kind == PUZZLED_CLIENT_FETCH;
    if (is_current && request_is_watched(&job->spec->request))
        callbacks_report(self->owner, job, reply);
    /* A callback that cancels a fetch ends it at once. */
    if (job->state == TASK_DONE || (int)reply->status == PUZZLED__V1__STATUS__STATUS_IN_PROGRESS) {
        if (job->state != TASK_DONE && reply->best)
            task_note_answer(job, reply_take_best(reply));
        puzzled_client_reply_destroy(reply);
    } else if (is_refusal(reply)) {
        if (is_current)
            retry_refusal(self->retry, job, reply, now);
        else
            puzzled_client_reply_destroy(reply);
    } else if (reply->stop_reason == PUZZLED_STOP_REASON_SHUTDOWN && !is_fetch) {
        if (is_current)
            retry_cut_short(self->retry, job, reply, now);
        else
            task_keep_answer(job, reply);
    } else if (reply->status == PUZZLED_STATUS_UNFINISHED && task_is_waiting_fetch(job, now)) {
        fetch_again(self, job);
        puzzled_client_reply_destroy(reply);
    } else {
        spec_note_reply(job->spec, reply);
        tasks_finish(self->tasks, job, reply);
    }
}

/* A batch is freed with its last item, so these count down the items that it had at the start. */

static void take_items(receiver *self, batch *sent, route *from, wire_bytes items, millis now)
{
    wire_field field;
    for (uint32_t left = sent->unanswered; left > 0 && wire_field_next(&items, &field);) {
        item_place place;
        puzzled_client_reply *reply =
            field.number == BATCH_ITEM ? reply_decode_item(field.content, &place) : NULL;
        task *job = reply && place.index < sent->count ? sent->items[place.index] : NULL;
        if (!job || (int)reply->status == PUZZLED__V1__STATUS__STATUS_IN_PROGRESS) {
            puzzled_client_reply_destroy(reply);
            continue;
        }
        left--;
        if (place.send_alone) {
            puzzled_client_reply_destroy(reply);
            retry_alone(self->retry, job, now);
        } else {
            take_reply(self, job, from, reply, now);
        }
    }
}

/* Deals with the items that a batch's final reply does not answer, as when it is refused whole. */
static void take_rest(receiver *self, batch *sent, const reply_head *head, millis now)
{
    for (uint32_t i = 0, left = sent->unanswered; left > 0; i++) {
        task *job = sent->items[i];
        if (!job)
            continue;
        left--;
        puzzled_client_reply *reply = head->body_case ? NULL : reply_decode(head);
        if (reply && is_refusal(reply)) {
            retry_refusal(self->retry, job, reply, now);
        } else {
            puzzled_client_reply_destroy(reply);
            retry_alone(self->retry, job, now);
        }
    }
}

static void take_batch_reply(receiver *self, route *from, const reply_head *head, millis now)
{
    batch *sent = tasks_find_batch(self->tasks, head->id);
    if (sent && head->body_case == PUZZLED__V1__REPLY__BODY_BATCH)
        take_items(self, sent, from, head->body, now);
    if (head->status != PUZZLED__V1__STATUS__STATUS_IN_PROGRESS &&
        (sent = tasks_find_batch(self->tasks, head->id)))
        take_rest(self, sent, head, now);
}

void receiver_read(receiver *self, route *from, millis now)
{
    zmq_msg_t frame;
    reply_head head;
    while (connection_receive(&from->connection, &frame, &head, now)) {
        from->answered_at = now;
        /* With neither a task nor a batch, it is a second answer to what was sent twice. */
        task *job = tasks_find(self->tasks, head.id);
        puzzled_client_reply *reply = job ? reply_decode(&head) : NULL;
        if (reply)
            take_reply(self, job, from, reply, now);
        else if (!job)
            take_batch_reply(self, from, &head, now);
        zmq_msg_close(&frame);
    }
}

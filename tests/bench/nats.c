/* NATS request/reply as an echo: nats-server, a queue group of responder processes, and a client.
 */

#include "child.h"
#include "load.h"

#include <err.h>
#include <nats/nats.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <unistd.h>

enum { MAX_RESPONDERS = 2, PATIENCE_SECONDS = 60 };

/* Sending at once gives the best latency, and buffering the best throughput. */
static bool sends_at_once;

typedef struct requester {
    load *jobs;
    pthread_mutex_t lock;
    sem_t done;
} requester;

static void require(natsStatus status)
{
    if (status != NATS_OK)
        errx(1, "nats: %s", natsStatus_GetText(status));
}

static natsConnection *connect_to(int port)
{
    char url[32];
    natsOptions *options;
    natsConnection *connection;
    snprintf(url, sizeof url, "nats://127.0.0.1:%d", port);
    require(natsOptions_Create(&options));
    natsOptions_SetURL(options, url);
    natsOptions_SetSendAsap(options, sends_at_once);
    require(natsConnection_Connect(&connection, options));
    natsOptions_Destroy(options);
    return connection;
}

static void echo(natsConnection *connection, natsSubscription *from, natsMsg *request,
                 void *context)
{
    (void)from, (void)context;
    natsConnection_Publish(connection, natsMsg_GetReply(request), natsMsg_GetData(request),
                           natsMsg_GetDataLength(request));
    natsMsg_Destroy(request);
}

static void serve(int port)
{
    natsSubscription *subscription;
    require(
        natsConnection_QueueSubscribe(&subscription, connect_to(port), "echo", "all", echo, NULL));
    pause();
}

static void fill_window(natsConnection *connection, load *jobs)
{
    for (const small_message *request; (request = load_next(jobs));)
        natsConnection_PublishRequest(connection, "echo", "inbox", request->bytes, request->size);
}

static void on_reply(natsConnection *connection, natsSubscription *from, natsMsg *reply,
                     void *context)
{
    (void)from;
    requester *self = context;
    pthread_mutex_lock(&self->lock);
    load_receive(self->jobs, natsMsg_GetData(reply), (size_t)natsMsg_GetDataLength(reply));
    natsMsg_Destroy(reply);
    fill_window(connection, self->jobs);
    bool is_done = self->jobs->received == self->jobs->count;
    pthread_mutex_unlock(&self->lock);
    if (is_done)
        sem_post(&self->done);
}

static void await_responder(natsConnection *connection)
{
    natsMsg *reply = NULL;
    for (int tries = 0; tries < 1000 && !reply; tries++)
        if (natsConnection_Request(&reply, connection, "echo", "?", 1, 1000) != NATS_OK)
            usleep(10 * 1000);
    if (!reply)
        errx(1, "nats: no responder has started");
    natsMsg_Destroy(reply);
}

static void drive(load *jobs, int port)
{
    requester self = {.jobs = jobs, .lock = PTHREAD_MUTEX_INITIALIZER};
    sem_init(&self.done, 0, 0);
    natsConnection *connection = connect_to(port);
    natsSubscription *inbox;
    require(natsConnection_Subscribe(&inbox, connection, "inbox", on_reply, &self));
    await_responder(connection);

    pthread_mutex_lock(&self.lock);
    fill_window(connection, jobs);
    pthread_mutex_unlock(&self.lock);
    if (sem_timedwait(&self.done, &(struct timespec){.tv_sec = time(NULL) + PATIENCE_SECONDS}) != 0)
        errx(1, "nats: replies are missing");
    natsSubscription_Destroy(inbox);
    natsConnection_Destroy(connection);
    require(nats_CloseAndWait(0));
}

void run_nats(load *jobs, bool send_at_once, int responders)
{
    char number[8];
    int port = child_free_port();
    snprintf(number, sizeof number, "%d", port);
    pid_t daemon =
        child_exec((const char *[]){"nats-server", "--addr", "127.0.0.1", "--port", number, NULL});
    child_await_port(port);
    sends_at_once = send_at_once;
    pid_t pids[MAX_RESPONDERS];
    for (int i = 0; i < responders; i++)
        pids[i] = child_fork(serve, port);

    drive(jobs, port);
    for (int i = 0; i < responders; i++)
        child_stop(pids[i]);
    child_stop(daemon);
}

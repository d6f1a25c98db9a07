#include "host/serve.h"

#include "base/poller.h"
#include "channel/monitor_link.h"
#include "host/host.h"

#include <errno.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

static channel *shared;
static const adapter_link *adapter;
static host_outlet outlet;

static void flush_output(void)
{
    if (__fpending(stdout) > 0)
        fflush(stdout);
}

/* Not exit: a plugin's destructors and leftover threads could hang or crash it. */
_Noreturn static void complete_and_leave(void)
{
    flush_output();
    channel_complete(shared, outlet.job);
    _exit(0);
}

/* If it fails, the daemon sees that from the count. */
static void hand_over(parcel_kind kind, const void *bytes, size_t size)
{
    shared->control->parcels++;
    parcel_send((parcel_label){kind, outlet.job, size}, bytes);
}

/* NULL if there is none, or no memory for it. The job then starts afresh. */
static char *fetch_checkpoint(const job_record *job)
{
    char *bytes = job->checkpoint_size > 0 ? malloc(job->checkpoint_size + 1) : NULL;
    if (bytes && parcel_fetch_checkpoint(outlet.job, bytes, job->checkpoint_size)) {
        bytes[job->checkpoint_size] = '\0';
        return bytes;
    }
    free(bytes);
    return NULL;
}

static const report_facts *run_job(const vtable *table, const job_record *job)
{
    char *checkpoint = fetch_checkpoint(job);
    outlet.checkpoint = checkpoint;
    const report_facts *facts = host_run(table, job, &outlet);
    free(checkpoint);
    flush_output();
    /* What the plugin still holds would be the next job's undoing. */
    if (facts->outcome == PUZZLED_OUT_OF_MEMORY || adapter->is_spent)
        complete_and_leave();
    channel_complete(shared, outlet.job);
    return facts;
}

/* The daemon takes what it reads from the pipe for the log of the job that was claimed last. So
 * where a log is kept, no job may start until the pipe is empty. */
static bool would_mix_logs(const job_record *last, const job_record *next)
{
    int unread = 0;
    return last && (last->want_log || next->want_log) &&
           ioctl(STDERR_FILENO, FIONREAD, &unread) == 0 && unread > 0;
}

static void run_chunk(const vtable *table)
{
    if (channel_end_doze(shared))
        monitor_link_wake();
    const job_record *last = NULL, *next = (const job_record *)shared->records;
    uint32_t offered = channel_offered(shared);
    outlet.record = shared->reports;
    outlet.now = 0;
    for (outlet.job = 0; outlet.job < offered; outlet.job++) {
        if (outlet.record - shared->reports >= CHANNEL_CHUNK_BYTES || would_mix_logs(last, next) ||
            !channel_claim(shared, outlet.job))
            return;
        const report_facts *facts = run_job(table, next);
        outlet.now = facts->started + facts->duration;
        outlet.record += report_size(facts);
        last = next;
        next = (const job_record *)((const char *)next + next->size);
    }
}

/* Ends this chunk and waits for the next. */
static bool await_chunk(void)
{
    static poller waiting;
    bool may_poll = shared->control->may_poll;
    channel_finish(shared);
    if (!parcel_send((parcel_label){PARCEL_RING}, NULL))
        return false;
    char ring;
    ssize_t got = -1;
    if (poller_begin(&waiting, clock_now()) && may_poll)
        while ((got = recv(CHANNEL_DOORBELL_FD, &ring, 1, MSG_DONTWAIT)) < 0 &&
               poller_yield(&waiting))
            continue;
    if (got < 0)
        got = TEMP_FAILURE_RETRY(read(CHANNEL_DOORBELL_FD, &ring, 1));
    poller_end(&waiting, clock_now());
    return got == 1;
}

void serve_chunks(channel *from_daemon, const vtable *table, const adapter_link *link,
                  bool (*is_stale)(void))
{
    shared = from_daemon;
    adapter = link;
    outlet = (host_outlet){.max_answer = shared->terms.max_answer,
                           .signals = channel_signals(shared),
                           .progress = &shared->control->progress,
                           .denials = channel_denials(shared),
                           .abandon = complete_and_leave,
                           .hand_over = hand_over,
                           .keeps_answers = true};
    while (await_chunk() && !is_stale())
        run_chunk(table);
}

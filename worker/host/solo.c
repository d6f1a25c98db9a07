#include "host/solo.h"

#include "host/host.h"

#include <err.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/time.h>

enum { MAX_ANSWER = 1 << 30, EXIT_NO_ANSWER = 3 };

static job_signals signals;
static const solo_keeper *keeping;
static nanos stop_at, save_at;
static char *record;
static report last;

void solo_stop(void)
{
    signals.save = keeping && keeping->on_checkpoint;
    signals.stop = true;
}

static void set_alarm(nanos now)
{
    nanos due = MIN(stop_at, save_at), after = due == NEVER ? 0 : MAX(due - now, MICROSECOND);
    struct itimerval timer = {.it_value = {after / SECOND, after % SECOND / MICROSECOND}};
    setitimer(ITIMER_REAL, &timer, NULL);
}

static void on_alarm(int signal_number)
{
    (void)signal_number;
    nanos now = clock_now();
    if (now >= save_at) {
        signals.save = true;
        save_at = now + keeping->checkpoint_interval;
    }
    if (now >= stop_at) {
        solo_stop();
        stop_at = NEVER;
    }
    set_alarm(now);
}

static const report *read_report(void)
{
    if (!report_read(&last, record, channel_report_room(MAX_ANSWER), MAX_ANSWER))
        errx(EXIT_NO_ANSWER, "the plugin wrote outside its output");
    return &last;
}

static void abandon(void)
{
    errx(EXIT_NO_ANSWER, "%s", read_report()->message);
}

static void hand_over(parcel_kind kind, const void *bytes, size_t size)
{
    if (kind == PARCEL_CHECKPOINT)
        keeping->on_checkpoint(bytes, size);
    else if (keeping->on_answer)
        keeping->on_answer(read_report());
}

const report *solo_run(const vtable *table, const job_input *parts, nanos timeout)
{
    static const solo_keeper nobody;
    return solo_run_kept(table, parts, timeout, &nobody);
}

const report *solo_run_kept(const vtable *table, const job_input *parts, nanos timeout,
                            const solo_keeper *keeper)
{
    /* Shared, as in a worker, so that it does not count against a limit on memory. */
    if (!record)
        record = mmap(NULL, channel_report_room(MAX_ANSWER), PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    /* A block of its own, so that valgrind and ASan see reads past the input's padding. */
    job_record *job = malloc(job_record_size(parts));
    if (record == MAP_FAILED || !job)
        errx(EXIT_NO_ANSWER, "out of memory");
    job_record_write(job, parts);
    nanos now = clock_now();
    job->deadline = timeout > 0 ? now + timeout : 0;
    job->may_save = keeper->on_checkpoint != NULL;
    job->checkpoint_size = (uint32_t)keeper->checkpoint_size;

    host_outlet outlet = {.record = record,
                          .max_answer = MAX_ANSWER,
                          .signals = &signals,
                          .abandon = abandon,
                          .checkpoint = keeper->checkpoint,
                          .hand_over = hand_over};
    keeping = keeper;
    signals.stop = signals.save = false;
    stop_at = timeout > 0 ? job->deadline : NEVER;
    save_at =
        job->may_save && keeper->checkpoint_interval ? now + keeper->checkpoint_interval : NEVER;
    bool has_alarm = MIN(stop_at, save_at) != NEVER;
    if (has_alarm) {
        sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = SA_RESTART},
                  NULL);
        set_alarm(now);
    }
    host_run(table, job, &outlet);
    stop_at = save_at = NEVER;
    if (has_alarm)
        set_alarm(now);
    free(job);
    return read_report();
}

#include "host/solo.h"

#include "host/host.h"

#include <err.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>

enum { MAX_ANSWER = 1 << 30, EXIT_NO_ANSWER = 3 };

static _Atomic uint32_t stop, polling;
static char *record;
static report last;

static void ask_to_stop(int signal_number)
{
    (void)signal_number;
    stop = true;
}

static void set_alarm(nanos after)
{
    signal(SIGALRM, ask_to_stop);
    struct itimerval timer = {.it_value = {after / SECOND, after % SECOND / MICROSECOND}};
    setitimer(ITIMER_REAL, &timer, NULL);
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

const report *solo_run(const vtable *table, const job_input *parts, nanos timeout)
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
    job->deadline = timeout > 0 ? clock_now() + timeout : 0;

    host_outlet outlet = {.record = record,
                          .max_answer = MAX_ANSWER,
                          .signals = {&stop, &polling},
                          .abandon = abandon};
    stop = false;
    if (timeout > 0)
        set_alarm(timeout);
    host_run(table, job, &outlet);
    if (timeout > 0)
        set_alarm(0);
    free(job);
    return read_report();
}

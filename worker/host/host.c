#include "host/host.h"

#include "host/cpu_meter.h"
#include "host/job_args.h"
#include "host/kept_answer.h"
#include "host/report_builder.h"
#include "settings/adapter.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* The one running call. The functions below take its job only so that the ABI has room to grow. */
static struct {
    const vtable *table;
    const host_outlet *outlet;
    const job_record *from;
    nanos paused_before;
    _Atomic bool told_to_stop;
    _Atomic bool has_asked; /* should_stop, in any job; noted only for `puzzlectl test-plugin` */
    size_t reserved;
    _Atomic nanos progress_tick;
    _Atomic unsigned progress_count; /* in that tick */
    bool has_own_objective, has_programs, has_refused_checkpoint;
    double first_objective; /* that it published, or NaN */
    puzzled_sense sense;    /* as its values have shown it */
    cpu_meter cpu;
    job_args args;
    report_builder report;
} call;

/* Fills a text from the arguments of the variadic function that it stands in. */
#define SET_FROM_ARGUMENTS(target, format)                                                         \
    do {                                                                                           \
        va_list args;                                                                              \
        va_start(args, format);                                                                    \
        error_text_vset(target, format, args);                                                     \
        va_end(args);                                                                              \
    } while (0)

#define UNUSED __attribute__((unused))

static puzzled_outcome settle_format(puzzled_outcome outcome)
{
    char *name = call.report.format;
    if (!*name)
        report_builder_set_format(&call.report, job_args_output_format(&call.args, call.table));
    const puzzled_format *format = vtable_format(call.table, name, PUZZLED_FORMAT_WRITE);
    call.report.facts.binary = format && format->flags & PUZZLED_FORMAT_BINARY;
    if (format || !*name)
        return outcome;
    error_text_set(&call.report.message,
                   "the plugin set the format \"%s\", which it does not list as written", name);
    call.report.facts.input = 0;
    return PUZZLED_FAILED;
}

/* A solver that does not say which way is better shows it by its first two different values. */
static void settle_sense(void)
{
    report_facts *facts = &call.report.facts;
    if (!facts->has_objective || facts->sense)
        return;
    if (isnan(call.first_objective))
        call.first_objective = facts->objective;
    else if (facts->objective != call.first_objective)
        call.sense = facts->objective < call.first_objective ? PUZZLED_MINIMIZE : PUZZLED_MAXIMIZE;
    facts->sense = (uint8_t)call.sense;
}

static void finish(puzzled_outcome outcome)
{
    error_text *asked =
        call.has_asked ? report_builder_detail(&call.report, "asked_should_stop") : NULL;
    if (asked)
        error_text_set(asked, "true");
    if (!outcome_has_result(outcome) && outcome != PUZZLED_STOPPED && call.outlet->denials)
        denial_board_explain(call.outlet->denials, call.table->plugin.name, &call.report.message);
    report_facts *facts = &call.report.facts;
    nanos now = clock_now();
    facts->duration = now - facts->started;
    if (facts->duration >= REPORT_COSTS_FROM || call.has_programs)
        facts->cpu_time = cpu_meter_read(&call.cpu, now);
    settle_sense();
    facts->stopped_early = call.told_to_stop && !facts->optimal;
    if (!call.outlet->keeps_answers)
        outcome = kept_answer_restore(&call.report, outcome);
    report_builder_finish(&call.report,
                          outcome_has_result(outcome) ? settle_format(outcome) : outcome);
}

_Noreturn static void abandon(puzzled_outcome outcome)
{
    call.report.facts.input = 0;
    finish(outcome);
    call.outlet->abandon();
    abort();
}

/* Returns where `size` more bytes of output go, if that is at most `slack` past the limit. */
static char *make_room(size_t size, size_t slack)
{
    call.reserved = 0;
    if (size <= call.outlet->max_answer - call.report.facts.data_size + slack)
        return report_builder_end(&call.report);
    error_text_set(&call.report.message,
                   "the answer is larger than the limit of %zu bytes (--max-answer)",
                   call.outlet->max_answer);
    abandon(PUZZLED_TOO_LARGE);
}

static const char *option(UNUSED const puzzled_job *job, const char *name)
{
    return job_args_option(&call.args, call.table, name);
}

static void write_output(UNUSED const puzzled_job *job, const void *data, size_t size)
{
    char *room = make_room(size, 0);
    if (size > 0)
        memcpy(room, data, size);
    call.report.facts.data_size += size;
}

PRINTF_LIKE(2) static void print(UNUSED const puzzled_job *job, const char *format, ...)
{
    size_t room = call.outlet->max_answer - call.report.facts.data_size + 1;
    va_list args;
    va_start(args, format);
    int length = vsnprintf(report_builder_end(&call.report), room, format, args);
    va_end(args);
    if (length > 0) {
        make_room((size_t)length, 0);
        call.report.facts.data_size += (size_t)length;
    }
}

static char *reserve(UNUSED const puzzled_job *job, size_t size)
{
    char *room = make_room(size, CHANNEL_RESERVE_SLACK);
    call.reserved = size;
    return room;
}

static void commit(UNUSED const puzzled_job *job, size_t size)
{
    if (size > call.reserved) {
        error_text_set(&call.report.message, "the plugin committed %zu bytes after it reserved %zu",
                       size, call.reserved);
        abandon(PUZZLED_FAILED);
    }
    make_room(size, 0);
    call.report.facts.data_size += size;
}

static void set_format(UNUSED const puzzled_job *job, const char *name)
{
    report_builder_set_format(&call.report, name);
}

static void note_objective(double value, puzzled_sense sense)
{
    report_facts *facts = &call.report.facts;
    facts->has_objective = isfinite(value) && call.from->call == JOB_SOLVE;
    facts->objective = facts->has_objective ? value : 0;
    bool is_known = sense == PUZZLED_MINIMIZE || sense == PUZZLED_MAXIMIZE;
    facts->sense = (uint8_t)(is_known ? sense : call.sense);
}

static void set_steps(UNUSED const puzzled_job *job, uint64_t steps)
{
    call.report.facts.steps = steps;
    if (!call.has_own_objective)
        note_objective((double)steps, PUZZLED_MINIMIZE);
}

static void set_objective(UNUSED const puzzled_job *job, double value, double bound,
                          puzzled_sense sense)
{
    call.has_own_objective = true;
    note_objective(value, sense);
    call.report.facts.has_bound = isfinite(bound);
    call.report.facts.bound = isfinite(bound) ? bound : 0;
}

static void publish(UNUSED const puzzled_job *job)
{
    report_facts *facts = &call.report.facts;
    if (call.from->call != JOB_SOLVE)
        return;
    if (settle_format(PUZZLED_OK) != PUZZLED_OK)
        abandon(PUZZLED_FAILED);
    settle_sense();
    facts->duration = clock_now() - facts->started;
    report_builder_finish(&call.report, PUZZLED_OK);
    if (!call.outlet->keeps_answers)
        kept_answer_offer(&call.report);
    if (call.outlet->hand_over)
        call.outlet->hand_over(PARCEL_ANSWER, call.report.record, report_size(facts));
    facts->data_size = facts->warning_count = 0;
    call.reserved = 0;
    call.has_refused_checkpoint = false;
}

static void set_optimal(UNUSED const puzzled_job *job, bool proven)
{
    call.report.facts.optimal = proven;
}

PRINTF_LIKE(3)
static void set_detail(UNUSED const puzzled_job *job, const char *key, const char *format, ...)
{
    error_text *value = report_builder_detail(&call.report, key);
    if (value)
        SET_FROM_ARGUMENTS(value, format);
}

PRINTF_LIKE(2) static void warn(UNUSED const puzzled_job *job, const char *format, ...)
{
    error_text *warning = report_builder_warning(&call.report);
    if (warning)
        SET_FROM_ARGUMENTS(warning, format);
}

PRINTF_LIKE(3)
static puzzled_outcome fail(UNUSED const puzzled_job *job, puzzled_outcome outcome,
                            const char *format, ...)
{
    SET_FROM_ARGUMENTS(&call.report.message, format);
    call.report.facts.input = 0;
    return outcome;
}

PRINTF_LIKE(6)
static puzzled_outcome fail_at(UNUSED const puzzled_job *job, puzzled_outcome outcome,
                               puzzled_input input, uint64_t line, uint64_t column,
                               const char *format, ...)
{
    error_text cause;
    SET_FROM_ARGUMENTS(&cause, format);
    error_text_set(&call.report.message, "%sline %" PRIu64 ", column %" PRIu64 ": %s",
                   input == PUZZLED_IN_ANSWER ? "answer " : "", line, column, cause.chars);
    call.report.facts.input = (uint8_t)input;
    call.report.facts.line = line;
    call.report.facts.column = column;
    return outcome;
}

/* It writes only a change, so that threads which ask often do not fight over the cache line. */
static void set_flag(_Atomic uint32_t *flag, bool value)
{
    if (atomic_load_explicit(flag, memory_order_relaxed) != value)
        atomic_store_explicit(flag, value, memory_order_relaxed);
}

static bool should_stop(UNUSED const puzzled_job *job)
{
    bool must_stop = atomic_load_explicit(&call.outlet->signals->stop, memory_order_acquire);
    set_flag(&call.outlet->signals->polling, !must_stop);
    if (must_stop)
        call.told_to_stop = true;
    return must_stop;
}

static bool should_save(UNUSED const puzzled_job *job)
{
    set_flag(&call.outlet->signals->uses_checkpoints, true);
    return atomic_load_explicit(&call.outlet->signals->save, memory_order_relaxed);
}

static bool save(const puzzled_job *job, const void *data, size_t size)
{
    set_flag(&call.outlet->signals->uses_checkpoints, true);
    call.outlet->signals->save = false;
    if (size > PUZZLED_MAX_CHECKPOINT) {
        if (!call.has_refused_checkpoint)
            warn(job, "a checkpoint of %zu bytes was not saved, since the limit is %zu MiB", size,
                 PUZZLED_MAX_CHECKPOINT >> 20);
        call.has_refused_checkpoint = true;
        return false;
    }
    if (call.from->may_save)
        call.outlet->hand_over(PARCEL_CHECKPOINT, data, size);
    return true;
}

static void set_child_costs(UNUSED const puzzled_job *job, nanos unreaped_cpu, uint64_t peak_memory)
{
    call.has_programs = true;
    call.cpu.unreaped = unreaped_cpu;
    call.report.facts.peak_memory = peak_memory;
}

static double time_left(const puzzled_job *job)
{
    nanos end = call.from->deadline ? call.from->deadline : NEVER;
    if (call.from->run_limit) {
        nanos paused = call.outlet->signals->paused - call.paused_before;
        end = MIN(end, call.report.facts.started + paused + call.from->run_limit);
    }
    if (should_stop(job))
        return 0;
    if (end == NEVER)
        return INFINITY;
    nanos left = end - clock_now();
    if (left > 0)
        return in_seconds(left);
    call.told_to_stop = true;
    return 0;
}

static bool should_stop_noted(const puzzled_job *job)
{
    call.has_asked = true;
    return should_stop(job);
}

static bool should_stop_by_clock(const puzzled_job *job)
{
    return time_left(job) <= 0;
}

/* When the client wants no progress, it still serves the list of jobs, but a plugin that reports in
 * an inner loop should not pay for printf each time. Threads may miscount, which does no harm. */
static bool is_progress_due(void)
{
    enum { REPORTS_PER_TICK = 16 };
    if (!call.outlet->progress)
        return false;
    if (call.from->want_progress)
        return true;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    unsigned count = now.tv_nsec == call.progress_tick ? call.progress_count : 0;
    if (count == REPORTS_PER_TICK)
        return false;
    call.progress_tick = now.tv_nsec;
    call.progress_count = count + 1;
    return true;
}

PRINTF_LIKE(3)
static void progress(UNUSED const puzzled_job *job, double fraction, const char *format, ...)
{
    if (!is_progress_due())
        return;
    progress_note note = {call.outlet->job, fraction};
    if (format)
        SET_FROM_ARGUMENTS(&note.words, format);
    progress_post(call.outlet->progress, &note);
}

PRINTF_LIKE(5)
static void search_progress(UNUSED const puzzled_job *job, double fraction, uint64_t steps,
                            uint64_t lower_bound, const char *format, ...)
{
    if (!is_progress_due())
        return;
    progress_note note = {call.outlet->job, fraction, steps, lower_bound};
    if (format)
        SET_FROM_ARGUMENTS(&note.words, format);
    progress_post(call.outlet->progress, &note);
}

PRINTF_LIKE(1) static void log_line(const char *format, ...)
{
    error_text line;
    SET_FROM_ARGUMENTS(&line, format);
    fprintf(stderr, "%s\n", line.chars);
}

static adapter_host services = {
    .host =
        {
            .struct_size = sizeof(puzzled_host),
            .abi_major = PUZZLED_ABI_MAJOR,
            .abi_minor = PUZZLED_ABI_MINOR,
            .option = option,
            .write = write_output,
            .print = print,
            .reserve = reserve,
            .commit = commit,
            .set_format = set_format,
            .set_steps = set_steps,
            .set_optimal = set_optimal,
            .set_detail = set_detail,
            .warn = warn,
            .fail = fail,
            .fail_at = fail_at,
            .should_stop = should_stop,
            .progress = progress,
            .log_line = log_line,
            .time_left = time_left,
            .search_progress = search_progress,
            .publish = publish,
            .set_objective = set_objective,
            .should_save = should_save,
            .save = save,
        },
    .set_child_costs = set_child_costs,
};

bool host_init(const vtable *table, const char *data_dir, const char *cache_dir, error_text *why)
{
    static puzzled_setup setup;
    setup = (puzzled_setup){.struct_size = sizeof setup,
                            .host = &services.host,
                            .data_dir = data_dir,
                            .cache_dir = cache_dir};
    if (getenv("PUZZLED_TEST_PLUGIN"))
        services.host.should_stop = should_stop_noted;
    report_builder_begin(&call.report, NULL);
    call.args.has_defaults = false;
    if (!table->plugin.init || table->plugin.init(&setup) == PUZZLED_OK)
        return true;
    const char *message = call.report.message.chars;
    return refuse(why, "its init failed: %s",
                  *message ? message : "it gave no reason; call host->fail to give one");
}

const report_facts *host_run(const vtable *table, const job_record *from, const host_outlet *outlet)
{
    call.table = table;
    call.outlet = outlet;
    call.from = from;
    if (from->run_limit)
        call.paused_before = outlet->signals->paused;
    atomic_store_explicit(&call.told_to_stop, false, memory_order_relaxed);
    atomic_store_explicit(&call.progress_count, 0, memory_order_relaxed);
    set_flag(&outlet->signals->polling, false);
    set_flag(&outlet->signals->uses_checkpoints, false);
    if (outlet->denials)
        denial_board_clear(outlet->denials);
    call.reserved = 0;
    call.has_own_objective = call.has_refused_checkpoint = false;
    call.first_objective = NAN;
    call.sense = PUZZLED_SENSE_UNKNOWN;
    report_builder_begin(&call.report, outlet->record);

    puzzled_outcome outcome = job_args_read(&call.args, table, from, &call.report.message);
    call.args.job.host = &services.host;
    call.args.job.max_output = outlet->max_answer;
    call.args.job.checkpoint = outlet->checkpoint ? outlet->checkpoint : "";
    call.args.job.checkpoint_size = outlet->checkpoint ? from->checkpoint_size : 0;
    call.report.facts.started = outlet->now ? outlet->now : clock_now();
    cpu_meter_begin(&call.cpu, call.report.facts.started);
    atomic_store_explicit(&outlet->signals->cpu_before, call.cpu.total, memory_order_relaxed);
    if (outcome == PUZZLED_OK) {
        errno = 0; /* so that a crash is not put down to an earlier job's ENOMEM */
        outcome = call.args.call(&call.args.job);
    }
    finish(outcome);
    call.from = NULL;
    return &call.report.facts;
}

const report_facts *host_run_until_deadline(const vtable *table, const job_record *from,
                                            const host_outlet *outlet)
{
    bool (*usual)(const puzzled_job *) = services.host.should_stop;
    services.host.should_stop = should_stop_by_clock;
    const report_facts *facts = host_run(table, from, outlet);
    services.host.should_stop = usual;
    call.args.has_defaults = false; /* the next job's table may have others */
    return facts;
}

const job_record *host_running_job(void)
{
    return call.from;
}

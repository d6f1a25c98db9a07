#include "machine.h"

#include <criterion/criterion.h>
#include <stdlib.h>

#define TEN_MINUTES (600 * SECOND)
#define QUICK (20 * MICROSECOND)

enum { CLIENTS = 12 };

static void keep_busy(int client, int plugin, job_priority priority, int jobs)
{
    for (int i = 0; i < jobs; i++)
        machine_submit(client, plugin, priority, TEN_MINUTES);
    machine_pass(SECOND);
}

static void expect_prompt_service(int client, int plugin, job_priority priority)
{
    for (int i = 0; i < 20; i++) {
        machine_await(machine_submit(client, plugin, priority, QUICK), 30 * MILLISECOND);
        machine_pass(i * TICK);
    }
    machine_await(machine_submit(client, plugin, priority, 300 * MILLISECOND), 700 * MILLISECOND);
}

Test(scheduler, quick_jobs_pass_the_long_ones_of_another_client_plugin_or_priority)
{
    for (size_t cores = 1; cores <= 4; cores++) {
        machine_open(cores, cores, 16);
        keep_busy(0, 0, PRIORITY_NORMAL, 10);
        expect_prompt_service(1, 0, PRIORITY_NORMAL);
        machine_pass(SECOND);
        expect_prompt_service(0, 1, PRIORITY_NORMAL);
        expect_prompt_service(0, 0, PRIORITY_HIGH);
        machine_close();
    }
}

/* Client 0 always has jobs of 1 ms, and client 1 has jobs of 5 s. Returns client 0's percentage. */
static int split_between(job_priority first, job_priority second)
{
    for (int i = 0; i < 20000; i++)
        machine_submit(0, 0, first, MILLISECOND);
    for (int i = 0; i < 10; i++)
        machine_submit(1, 0, second, 5 * SECOND);
    machine_pass(4 * SECOND);
    nanos own = machine.time_of[0], all = own + machine.time_of[1];
    machine_close();
    return (int)(100 * own / all);
}

Test(scheduler, two_clients_get_equal_time_whatever_their_jobs_and_priorities)
{
    for (size_t cores = 1; cores <= 4; cores++) {
        for (job_priority priority = PRIORITY_HIGH; priority <= PRIORITY_NORMAL; priority++) {
            machine_open(cores, cores, 16);
            int percent = split_between(PRIORITY_NORMAL, priority);
            cr_assert(percent >= 45 && percent <= 55, "%d%% of %zu cores", percent, cores);
        }
        machine_open(SCHEDULER_ANY_CORES, cores, 16);
        int percent = split_between(PRIORITY_NORMAL, PRIORITY_NORMAL);
        cr_assert(percent >= 45 && percent <= 55, "%d%% of %zu workers", percent, cores);
    }
}

Test(scheduler, low_jobs_get_only_the_cores_that_nobody_else_wants)
{
    machine_open(2, 2, 16);
    cr_assert_geq(split_between(PRIORITY_NORMAL, PRIORITY_LOW), 99);

    machine_open(3, 3, 16);
    keep_busy(0, 0, PRIORITY_NORMAL, 1);
    keep_busy(1, 0, PRIORITY_LOW, 5);
    cr_assert_geq(machine.time_of[1], 1900 * MILLISECOND);
    machine_close();
}

Test(scheduler, an_idle_client_earns_no_credit)
{
    machine_open(1, 1, 16);
    keep_busy(0, 0, PRIORITY_NORMAL, 1);
    machine_pass(20 * SECOND);
    keep_busy(1, 0, PRIORITY_NORMAL, 1);
    cr_assert_leq(machine.time_of[1], 700 * MILLISECOND);
    machine_close();
}

Test(scheduler, with_pausing_turned_off_a_newcomer_waits)
{
    machine_open(1, 1, 0);
    machine_submit(0, 0, PRIORITY_NORMAL, SECOND);
    machine_pass(100 * MILLISECOND);
    cr_assert_geq(machine_await(machine_submit(1, 0, PRIORITY_HIGH, QUICK), SECOND),
                  900 * MILLISECOND);
    machine_close();
}

Test(scheduler, however_many_long_jobs_there_are_a_newcomers_quick_job_is_done_soon)
{
    for (size_t cores = 1; cores <= 4; cores++) {
        machine_open(cores, cores, 16);
        for (int client = 1; client < MACHINE_CLIENTS; client++)
            machine_submit(client, 0, PRIORITY_NORMAL, TEN_MINUTES);
        for (int i = 0; i < 20; i++) {
            machine_pass(710 * MILLISECOND);
            machine_await(machine_submit(0, 0, PRIORITY_NORMAL, QUICK), 280 * MILLISECOND);
        }
        machine_pass(TICK);
        cr_assert_eq(machine.jobs.scheduler.paused_count, 16);
        machine_close();
    }
}

/* Client 0 has one job with 8 threads. Client 1 has narrow jobs of this length. */
static void expect_equal_time(size_t cores, unsigned asked, int narrow_jobs, nanos length)
{
    machine_open(cores, cores, 16);
    machine_submit_wide(0, TEN_MINUTES, asked, 8);
    for (int i = 0; i < narrow_jobs; i++)
        machine_submit(1, 0, PRIORITY_NORMAL, length);
    machine_pass(4 * SECOND);
    double ratio = (double)machine.time_of[0] / (double)machine.time_of[1];
    cr_assert(ratio > 0.85 && ratio < 1.15, "%g on %zu cores, with %u asked for, against %d jobs",
              ratio, cores, asked, narrow_jobs);
    machine_close();
}

Test(scheduler, a_job_with_many_threads_gets_an_equal_share_whether_it_asks_for_them_or_not)
{
    for (size_t cores = 1; cores <= 4; cores *= 2) {
        for (unsigned asked = 1; asked <= 8; asked *= 8) {
            expect_equal_time(cores, asked, 1, TEN_MINUTES);
            expect_equal_time(cores, asked, 10, TEN_MINUTES);
            expect_equal_time(cores, asked, 12000, MILLISECOND);
        }
    }
}

Test(scheduler, narrow_jobs_do_not_keep_out_a_wide_one)
{
    for (size_t max_paused = 0; max_paused <= 16; max_paused += 16) {
        machine_open(4, 4, max_paused);
        for (int i = 0; i < 3000; i++)
            machine_submit(1 + i % 8, 0, PRIORITY_NORMAL, (1 + i % 4) * MILLISECOND);
        machine_pass(100 * MILLISECOND);
        machine_await(machine_submit_wide(0, 20 * MILLISECOND, 4, 4), 500 * MILLISECOND);
        machine_close();
    }
}

Test(scheduler, one_clients_wide_jobs_run_in_order_on_the_cores_that_they_ask_for)
{
    machine_open(4, 4, 16);
    const task *first = machine_submit_wide(0, SECOND, 3, 3);
    const task *second = machine_submit_wide(0, SECOND, 2, 2);
    const task *third = machine_submit_wide(0, SECOND, 2, 2);
    machine_await(first, 2 * SECOND);
    cr_assert_eq(second->has_run + third->has_run, 0);
    machine_await(third, 1100 * MILLISECOND);
    machine_close();
}

Test(scheduler, one_client_cannot_use_up_the_bound_on_paused_jobs)
{
    machine_open(1, 1, 2);
    for (int plugin = 0; plugin < MACHINE_PLUGINS; plugin++)
        keep_busy(0, plugin, PRIORITY_NORMAL, 3);
    expect_prompt_service(1, 0, PRIORITY_NORMAL);
    machine_close();
}

Test(scheduler, jobs_that_are_paused_for_one_plugins_workers_do_not_block_another_plugin)
{
    machine_open(SCHEDULER_ANY_CORES, 8, 8);
    keep_busy(0, 0, PRIORITY_NORMAL, 8);
    keep_busy(1, 0, PRIORITY_NORMAL, 8);
    cr_assert_eq(machine.accounts[0].paused, 4);
    expect_prompt_service(0, 1, PRIORITY_NORMAL);
    machine_close();
}

Test(scheduler, low_jobs_of_many_clients_cannot_use_up_the_bound_on_paused_jobs)
{
    for (size_t bound = 1; bound <= 6; bound++) {
        machine_open(1, 1, bound);
        for (int client = 1; client < CLIENTS; client++)
            machine_submit(client, 0, PRIORITY_LOW, TEN_MINUTES);
        for (int i = 0; i < CLIENTS; i++) {
            machine_pass(300 * MILLISECOND);
            machine_await(machine_submit(0, 0, PRIORITY_NORMAL, QUICK), 30 * MILLISECOND);
        }
        machine_close();
    }
}

Test(scheduler, a_client_that_is_busy_elsewhere_still_gets_a_plugins_only_worker)
{
    const nanos lengths[] = {MILLISECOND, TEN_MINUTES};
    for (int i = 0; i < 2; i++) {
        machine_open(4, 4, 16);
        machine.queues[0].max_running = 1;
        for (int n = 0; n < 3000; n++)
            machine_submit(0, 0, PRIORITY_NORMAL, lengths[i]);
        keep_busy(1, 1, PRIORITY_NORMAL, 5);
        machine_await(machine_submit(1, 0, PRIORITY_NORMAL, QUICK), 30 * MILLISECOND);
        machine_close();
    }
}

Test(scheduler, lone_quick_jobs_of_many_clients_share_a_chunk)
{
    machine_open(1, 1, 16);
    for (int round = 0; round < 2; round++) {
        const task *last = NULL;
        for (int client = 0; client < 8; client++)
            last = machine_submit(client, 0, PRIORITY_NORMAL, QUICK);
        nanos taken = machine_await(last, SECOND);
        cr_assert(round == 0 || taken == TICK);
    }
    machine_close();
}

Test(scheduler, jobs_that_several_workers_hand_back_keep_their_order)
{
    enum { CORES = 3, JOBS = 40 };
    machine_open(CORES, CORES, 16);
    for (int i = 0; i < 100; i++)
        machine_submit(0, 0, PRIORITY_NORMAL, QUICK);
    machine_pass(SECOND);
    const task *slow[JOBS];
    for (int i = 0; i < JOBS; i++)
        slow[i] = machine_submit(0, 0, PRIORITY_NORMAL, 10 * MILLISECOND);
    machine_pass(SECOND);
    /* Only the first job of each worker's chunk may be ahead of its turn. */
    for (int i = 0; i < JOBS; i++) {
        int ahead = 0;
        for (int later = i + 1; later < JOBS; later++)
            ahead += slow[later]->ended_at < slow[i]->ended_at;
        cr_assert(ahead < CORES, "%d later jobs passed job %d", ahead, i);
    }
    machine_close();
}

Test(scheduler, plugins_that_get_busy_at_once_do_not_each_start_workers_for_all_the_cores)
{
    enum { CORES = 32 };
    machine_open(CORES, CORES, 16);
    for (int i = 0; i < CORES * MACHINE_PLUGINS; i++)
        machine_submit(0, i % MACHINE_PLUGINS, PRIORITY_NORMAL, TEN_MINUTES);
    machine_pass(10 * MILLISECOND);
    cr_assert_eq(machine.jobs.scheduler.running_count, CORES);
    int workers = 0;
    while (machine.workers[workers].queue)
        workers++;
    cr_assert(workers <= CORES + MACHINE_PLUGINS, "%d workers", workers);
    machine_close();
}

static int below(int bound)
{
    return (int)(lrand48() % bound);
}

static void act_at_random(int connections)
{
    static const nanos lengths[] = {QUICK, QUICK, MILLISECOND, 8 * MILLISECOND, 150 * MILLISECOND};
    int client = below(connections), what = below(100);
    if (what < 90)
        for (int n = below(4); n >= 0; n--)
            machine_submit(client, below(MACHINE_PLUGINS), below(PRIORITY_COUNT), lengths[below(5)])
                ->group.threads = below(8) ? 1 : 1 + below(6);
    else if (what < 95 && machine.tasks && machine.tasks->ends == 0)
        job_group_stop(&machine.tasks->group, STOP_CANCEL);
    else if (what < 97)
        account_stop_jobs(&machine.accounts[client], STOP_ABANDONED);
    else
        machine.accounts[client].is_held ^= true;
}

static void open_at_random(void)
{
    machine_open(below(4) ? 1 + (size_t)below(5) : SCHEDULER_ANY_CORES, 1,
                 below(3) ? below(12) : 0);
    for (int plugin = 0; plugin < MACHINE_PLUGINS; plugin++)
        machine.queues[plugin].max_running = 1 + below(5);
}

Test(scheduler, under_random_work_the_bounds_hold_and_every_job_ends_once)
{
    for (long seed = 1; seed <= 40; seed++) {
        srand48(seed);
        open_at_random();
        int connections = 1 + below(CLIENTS);
        for (int step = 0; step < 100; step++) {
            act_at_random(connections);
            machine_pass(below(20) * TICK);
        }
        for (int client = 0; client < connections; client++)
            machine.accounts[client].is_held = false;
        for (const task *each = machine.tasks; each; each = each->older) {
            machine_await(each, 60 * SECOND);
            cr_assert(each->status != STATUS(OK) || each->has_run == each->needs);
        }
        machine_close();
    }
}

/* Each other lane, the victim's own other plugins too, is kept full for as long as it waits. */
Test(scheduler, streams_of_short_jobs_starve_nobody)
{
    static const nanos lengths[] = {MILLISECOND, 4 * MILLISECOND, 30 * MILLISECOND};
    for (long seed = 1; seed <= 200; seed++) {
        srand48(seed);
        open_at_random();
        for (int lanes = 1 + below(10); lanes > 0; lanes--) {
            int client = below(5), plugin = below(MACHINE_PLUGINS);
            job_priority priority = client == 0 ? PRIORITY_NORMAL : below(PRIORITY_COUNT);
            nanos length = lengths[below(3)];
            if (client != 0 || plugin != 0)
                for (nanos work = 0; work < 8 * SECOND; work += length)
                    machine_submit(client, plugin, priority, length);
        }
        machine_pass(100 * MILLISECOND);
        machine_await(machine_submit(0, 0, PRIORITY_NORMAL, 20 * MILLISECOND), 1500 * MILLISECOND);
        machine_close();
    }
}

#include "stage.h"

#include <criterion/criterion.h>

enum { SHARE = STAGE_MAX_QUEUE / 4 };

TestSuite(job_table, .init = stage_open, .fini = stage_close);

static void expect_only_reply(char client_name, uint64_t id, wire_status status)
{
    cr_assert_eq(stage.sent_count, 1);
    cr_assert(stage.sent[0].client == client_name && stage.sent[0].id == id);
    cr_assert_eq(stage.sent[0].status, status);
}

static bool cancel(char client_name, uint64_t id)
{
    caller same = stage_caller(client_name, id);
    return submissions_cancel(&same, NULL, 0);
}

Test(job_table, a_waiting_job_times_out_at_its_deadline_and_not_before)
{
    stage_pass(5 * SECOND);
    stage_submit('a', 7, 10, SECOND);
    stage_pass(SECOND - 1);
    cr_assert_eq(stage.sent_count, 0);
    stage_pass(1);
    expect_only_reply('a', 7, STATUS(TIMEOUT));
    cr_assert_eq(stage.queue.waiting, 0);
}

Test(job_table, a_job_in_a_worker_is_left_to_its_worker_and_keeps_the_first_reason)
{
    stage_submit('a', 7, 10, SECOND);
    job *running = stage_start();
    cr_assert(cancel('a', 7));
    stage_pass(2 * SECOND);
    cr_assert(stage.sent_count == 0 && stage.wakes == 1 && running->stop == STOP_CANCEL);

    job_end_stopped(running, "while it ran");
    run_end(&stage.worker);
    stage_pass(0);
    expect_only_reply('a', 7, STATUS(CANCELLED));
}

Test(job_table, a_cancel_needs_the_same_id_and_envelope)
{
    stage_submit('a', 7, 10, SECOND);
    stage_submit('b', 7, 10, SECOND);
    cr_assert_not(cancel('b', 8));
    cr_assert_not(cancel('c', 7));
    cr_assert(cancel('b', 7));
    stage_pass(0);
    expect_only_reply('b', 7, STATUS(CANCELLED));
}

Test(job_table, a_client_may_hold_a_quarter_of_the_queue)
{
    cr_assert_eq(stage_submit('a', 1, SHARE * 6 / 10, SECOND), STATUS(OK));
    cr_assert_eq(stage_submit('a', 2, SHARE * 6 / 10, SECOND), STATUS(BUSY));
    cr_assert_eq(stage_submit('b', 1, SHARE * 6 / 10, SECOND), STATUS(OK));
}

Test(job_table, a_lone_job_may_exceed_the_share_but_not_the_queue)
{
    cr_assert_eq(stage_submit('a', 1, STAGE_MAX_QUEUE, SECOND), STATUS(TOO_LARGE));
    cr_assert_eq(stage_submit('a', 2, 3 * SHARE, SECOND), STATUS(OK));
    cr_assert_eq(stage_submit('b', 1, SHARE, SECOND), STATUS(BUSY));
    stage_finish(stage_start(), 0);
    cr_assert_eq(stage_submit('b', 2, SHARE, SECOND), STATUS(OK));
}

Test(job_table, nothing_is_held_once_the_replies_are_read)
{
    stage_submit('a', 1, 5000, SECOND);
    stage_finish(stage_start(), 3000);
    stage_pass(SECOND);
    cr_assert_geq(stage.connections.admission.all.replies, 3000);

    stage_read_all();
    stage_pass(SECOND);
    cr_assert_eq(usage_total(stage.connections.admission.all), 0);
    cr_assert_eq(timers_next(&stage.clock), NEVER);
    connections_disconnect(&stage.connections, 'a');
    stage_pass(0);
    cr_assert(LIST_EMPTY(&stage.connections.list));
}

Test(job_table, a_closed_connection_loses_its_jobs_and_its_successor_keeps_its_own)
{
    stage_submit('a', 1, 10, SECOND);
    connections_disconnect(&stage.connections, 'a');
    stage_submit('a', 2, 10, SECOND);
    stage_pass(0);
    cr_assert(stage.jobs.unfinished == 1 && stage.connections.dropped_replies == 1);
    stage_finish(stage_start(), 0);
    stage_pass(0);
    expect_only_reply('a', 2, STATUS(OK));
}

Test(job_table, a_client_over_its_share_waits_until_it_reads)
{
    stage_submit('a', 1, 10, SECOND);
    stage_submit('a', 2, 10, SECOND);
    stage_finish(stage_start(), SHARE);
    stage_pass(MILLISECOND);
    stage_submit('b', 3, 10, SECOND);
    stage_finish(stage_start(), 0);
    cr_assert_null(stage_start());

    stage_read_all();
    stage_pass(200 * MILLISECOND);
    stage_finish(stage_start(), 0);
    stage_pass(0);
    cr_assert(stage.sent_count == 3 && stage.sent[1].id == 3 && stage.sent[2].id == 2);
}

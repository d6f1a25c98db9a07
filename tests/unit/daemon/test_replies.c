#include "stage.h"

#include <criterion/criterion.h>

#define HOUR (3600 * SECOND)

TestSuite(replies, .init = stage_open, .fini = stage_close);

static void finish_jobs(char client_name, uint64_t count, size_t reply_size)
{
    for (uint64_t id = 1; id <= count; id++) {
        cr_assert_eq(stage_submit(client_name, id, 10, HOUR), STATUS(OK));
        stage_finish(stage_start(), reply_size);
    }
}

Test(replies, wait_in_order_for_a_slow_client_under_its_share)
{
    stage.line['a'] = SEND_FULL;
    finish_jobs('a', 5, 1000);
    stage_pass(10 * STAGE_MAX_STALL);
    cr_assert_eq(stage.sent_count, 0);

    stage.line['a'] = SEND_DONE;
    stage_pass(200 * MILLISECOND);
    cr_assert_eq(stage.sent_count, 5);
    for (size_t i = 0; i < 5; i++)
        cr_assert_eq(stage.sent[i].id, i + 1);
}

Test(replies, are_discarded_with_the_jobs_of_a_client_that_has_left)
{
    stage.line['a'] = SEND_GONE;
    finish_jobs('a', 2, 10);
    stage_submit('a', 3, 10, HOUR);
    stage_pass(0);
    cr_assert_eq(stage.connections.dropped_replies, 3);
    cr_assert(stage.queue.waiting == 0 && stage.connections.by_routing_id.count == 0);
}

Test(replies, are_discarded_after_a_stall_over_the_share)
{
    stage.line['a'] = SEND_FULL;
    finish_jobs('a', 1, STAGE_MAX_QUEUE / 4);
    stage_pass(STAGE_MAX_STALL - SECOND);
    cr_assert_eq(stage.connections.stalled, 0);
    stage_pass(2 * SECOND);
    cr_assert(stage.connections.stalled == 1 && stage.connections.dropped_replies == 1);
    cr_assert_eq(usage_total(stage.connections.admission.all), 0);
}

Test(replies, of_clients_just_under_their_shares_cannot_fill_the_queue_for_ever)
{
    for (const char *name = "abcd"; *name; name++) {
        stage.line[(int)*name] = SEND_FULL;
        finish_jobs(*name, 1, STAGE_MAX_QUEUE / 4 - 1000);
    }
    cr_assert_eq(stage_submit('e', 1, 10000, HOUR), STATUS(BUSY));
    stage_pass(STAGE_MAX_STALL + SECOND);
    cr_assert_eq(stage_submit('e', 2, 10000, HOUR), STATUS(OK));
}

#include "stage.h"

#include <criterion/criterion.h>

TestSuite(queue, .init = stage_open, .fini = stage_close);

/* Ids tell the order: each job's is its place in the expected sequence. */
static void expect_order(uint64_t first, uint64_t last)
{
    for (uint64_t id = first; id <= last; id++) {
        job *next = stage_pop();
        cr_assert(next && next->id == id, "expected job %d", (int)id);
        stage_finish(next, 0);
    }
    cr_assert_null(stage_pop());
}

static void submit_mixed_backlog(void)
{
    static const struct {
        char client;
        uint64_t id;
    } jobs[] = {{'a', 1}, {'a', 4}, {'a', 6}, {'a', 7}, {'b', 2}, {'b', 5}, {'c', 3}};
    for (size_t i = 0; i < sizeof jobs / sizeof *jobs; i++)
        cr_assert_eq(stage_submit(jobs[i].client, jobs[i].id, 10, SECOND), STATUS(OK));
}

Test(queue, clients_take_turns)
{
    submit_mixed_backlog();
    expect_order(1, 7);
}

Test(queue, jobs_that_are_put_back_keep_their_turns)
{
    submit_mixed_backlog();
    job *chunk[5];
    for (int i = 0; i < 5; i++)
        chunk[i] = stage_pop();
    for (int i = 4; i > 0; i--)
        queue_put_back(&stage.queue, chunk[i]);
    stage_finish(chunk[0], 0);
    expect_order(2, 7);
}

Test(queue, a_client_over_its_share_waits_until_it_reads)
{
    stage_submit('a', 1, 10, SECOND);
    stage_submit('a', 3, 10, SECOND);
    stage_finish(stage_pop(), STAGE_MAX_QUEUE / 4);
    stage_pass(MILLISECOND);
    stage_submit('b', 2, 10, SECOND);
    expect_order(2, 2);

    stage_read_all();
    stage_pass(200 * MILLISECOND);
    expect_order(3, 3);
}

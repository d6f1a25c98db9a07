/* Uses of the client library, each against the daemon at $PUZZLED_ENDPOINT, which has the bundled
 * plugins and `faulty`. Without an argument it lists them. One that holds prints nothing. */
#include <puzzled/client.h>

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

#define EXPECT(condition) expect(condition, #condition, __LINE__)

enum { PATIENCE_MS = 60 * 1000, WINDOW = 8 };

static void expect(bool holds, const char *condition, int line)
{
    if (!holds) {
        fprintf(stderr, "line %d: expected %s\n", line, condition);
        abort();
    }
}

static bool same(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

static puzzled_client_request job(const char *plugin, const char *puzzle)
{
    return (puzzled_client_request){.struct_size = sizeof(puzzled_client_request),
                                    .plugin = plugin,
                                    .puzzle = puzzle,
                                    .puzzle_size = strlen(puzzle)};
}

static uint64_t submit(puzzled_client *client, const char *command)
{
    puzzled_client_request request = job("faulty", command);
    return puzzled_client_submit(client, &request);
}

/* Frees the reply. */
static puzzled_client_status status_of(puzzled_client_reply *reply)
{
    EXPECT(reply != NULL);
    puzzled_client_status status = reply->status;
    puzzled_client_reply_destroy(reply);
    return status;
}

static const char *detail(const puzzled_client_reply *reply, const char *key)
{
    for (size_t i = 0; i < reply->detail_count; i++)
        if (same(reply->details[i].key, key))
            return reply->details[i].value;
    return "";
}

static void a_reply_has_the_whole_result(puzzled_client *client)
{
    const char board[] = "Input:\n1\n3\n000\n110\n010\n";
    puzzled_client_reply *reply = puzzled_client_solve(client, "lightsoff", board, strlen(board));
    EXPECT(same(reply->data, "5\n1 1\n2 1\n2 2\n3 2\n3 3\n") && reply->size == 22);
    EXPECT(same(reply->format, "codechef") && !reply->binary && *reply->plugin_version);
    EXPECT(reply->steps == 5 && reply->optimal && !reply->stopped_early && reply->attempts == 1);
    EXPECT(same(detail(reply, "nullity"), "0"));
    EXPECT(reply->warning_count == 1 && *reply->warnings[0]);
    EXPECT(status_of(reply) == PUZZLED_STATUS_OK);
}

static void a_generated_puzzle_is_solved_and_checked(puzzled_client *client)
{
    puzzled_client_request request = job("lightsoff", "");
    request.kind = PUZZLED_CLIENT_GENERATE;
    request.output_format = "pbm";
    request.options = &(puzzled_client_pair){"size", "200"};
    request.option_count = 1;
    puzzled_client_reply *board = puzzled_client_call(client, &request);
    EXPECT(board->binary && board->size > 200 * 200 / 8);
    puzzled_client_reply *presses =
        puzzled_client_solve(client, "lightsoff", board->data, board->size);

    request = job("lightsoff", "");
    request.kind = PUZZLED_CLIENT_CHECK;
    request.puzzle = board->data;
    request.puzzle_size = board->size;
    request.answer = presses->data;
    request.answer_size = presses->size;
    EXPECT(status_of(puzzled_client_call(client, &request)) == PUZZLED_STATUS_OK);
    request.answer = board->data;
    EXPECT(status_of(puzzled_client_call(client, &request)) == PUZZLED_STATUS_WRONG_ANSWER);
    puzzled_client_reply_destroy(board);
    puzzled_client_reply_destroy(presses);
}

static puzzled_client_reply *ask(puzzled_client *client, puzzled_client_kind kind)
{
    puzzled_client_request request = {.struct_size = sizeof request, .kind = kind};
    puzzled_client_reply *reply = puzzled_client_call(client, &request);
    EXPECT(reply->status == PUZZLED_STATUS_OK && reply->size > 0);
    return reply;
}

static void the_daemon_answers_its_own_calls(puzzled_client *client)
{
    puzzled_client_reply *replies[] = {
        ask(client, PUZZLED_CLIENT_PING), ask(client, PUZZLED_CLIENT_LIST_PLUGINS),
        ask(client, PUZZLED_CLIENT_RELOAD), ask(client, PUZZLED_CLIENT_STATS)};
    EXPECT(same(detail(replies[0], "version"), puzzled_client_version()));
    EXPECT(*detail(replies[1], "jetpack") && *detail(replies[2], "faulty"));
    EXPECT(same(replies[3]->format, "puzzled.v1.StatsReply"));
    for (size_t i = 0; i < 4; i++)
        puzzled_client_reply_destroy(replies[i]);
}

static void the_window_bounds_submits_but_not_blocking_calls(puzzled_client *client)
{
    EXPECT(!puzzled_client_receive(client, -1) && errno == ENOMSG);
    for (int i = 0; i < WINDOW; i++)
        EXPECT(submit(client, "echo pipelined") != 0);
    EXPECT(submit(client, "echo extra") == 0 && errno == EAGAIN);

    puzzled_client_reply *reply = puzzled_client_solve(client, "faulty", "echo blocking", 13);
    EXPECT(same(reply->data, "blocking"));
    puzzled_client_reply_destroy(reply);
    for (size_t left = WINDOW; left > 0; left--) {
        EXPECT(puzzled_client_pending(client) == left);
        reply = puzzled_client_receive(client, -1);
        EXPECT(same(reply->data, "pipelined"));
        puzzled_client_reply_destroy(reply);
    }
    EXPECT(!puzzled_client_receive(client, -1) && errno == ENOMSG);
}

static puzzled_client_reply *receive_by_polling(puzzled_client *client)
{
    struct pollfd watched = {.fd = puzzled_client_fd(client), .events = POLLIN};
    puzzled_client_reply *reply = NULL;
    for (int wakes = 0; !reply; wakes++) {
        EXPECT(poll(&watched, 1, PATIENCE_MS) == 1 && wakes < 1000);
        reply = puzzled_client_receive(client, 0);
    }
    return reply;
}

static void an_event_loop_misses_nothing_and_does_not_spin(puzzled_client *client)
{
    for (int round = 1; round <= 200; round++) {
        for (int i = 0; i <= round % WINDOW; i++)
            submit(client, round == 100 && i == 0 ? "sleep 100" : "echo x");
        while (puzzled_client_pending(client) > 0)
            EXPECT(status_of(receive_by_polling(client)) == PUZZLED_STATUS_OK);
    }
    EXPECT(!puzzled_client_receive(client, 0));
    EXPECT(poll(&(struct pollfd){puzzled_client_fd(client), POLLIN}, 1, 20) == 0);
}

static puzzled_client *stranded_client(void)
{
    const char *nowhere = "ipc:///dev/null/nowhere";
    puzzled_client_config config = {sizeof config, &nowhere, 1, .connect_timeout_ms = 100};
    return puzzled_client_new(&config, NULL, 0);
}

static void an_event_loop_is_woken_by_timers(puzzled_client *unused)
{
    (void)unused;
    puzzled_client *client = stranded_client();
    submit(client, "echo x");
    EXPECT(status_of(receive_by_polling(client)) == PUZZLED_STATUS_UNREACHABLE);
    puzzled_client_destroy(client);
}

static void a_deadline_ends_a_job(puzzled_client *client)
{
    puzzled_client_request request = job("faulty", "spin");
    request.timeout_ms = 20;
    EXPECT(status_of(puzzled_client_call(client, &request)) == PUZZLED_STATUS_TIMEOUT);
}

static void cancel_at_once(puzzled_client *client, const puzzled_client_progress *progress)
{
    *(uint64_t *)progress->user = progress->id;
    EXPECT(progress->fraction <= 1 && progress->elapsed_us > 0);
    EXPECT(progress->steps == 7 && progress->lower_bound == 5);
    EXPECT(puzzled_client_cancel(client, progress->id));
}

static void a_cancel_from_progress_gives_the_best_so_far(puzzled_client *client)
{
    uint64_t id = 0;
    puzzled_client_request request = job("faulty", "anytime");
    request.on_progress = cancel_at_once;
    request.user = &id;
    puzzled_client_reply *reply = puzzled_client_call(client, &request);
    EXPECT(reply->id == id && reply->user == &id && reply->stopped_early);
    EXPECT(status_of(reply) == PUZZLED_STATUS_OK);
}

static void expect_cancelled(puzzled_client *client, uint32_t attempts)
{
    uint64_t id = submit(client, "spin");
    EXPECT(puzzled_client_cancel(client, id));
    puzzled_client_reply *reply = puzzled_client_receive(client, -1);
    EXPECT(reply->id == id && reply->attempts == attempts);
    EXPECT(status_of(reply) == PUZZLED_STATUS_CANCELLED);
    EXPECT(!puzzled_client_cancel(client, id) && !puzzled_client_cancel(client, 0));
}

static void a_cancel_ends_a_job_sent_or_not(puzzled_client *client)
{
    puzzled_client_reply_destroy(ask(client, PUZZLED_CLIENT_PING));
    expect_cancelled(client, 1);
    puzzled_client *stranded = stranded_client();
    expect_cancelled(stranded, 0);
    puzzled_client_destroy(stranded);
}

static void ignore(int signal_number)
{
    (void)signal_number;
}

/* test_c_client.py sees to it that no scenario leaves a job running. */
static void destroy_cancels_what_is_pending(puzzled_client *client)
{
    puzzled_client_request endless = job("faulty", "patient");
    endless.timeout_ms = 10 * PATIENCE_MS;
    EXPECT(puzzled_client_submit(client, &endless) != 0);
    puzzled_client_request ping = {.struct_size = sizeof ping, .kind = PUZZLED_CLIENT_PING};
    EXPECT(status_of(puzzled_client_call(client, &ping)) == PUZZLED_STATUS_OK);
    EXPECT(puzzled_client_pending(client) == 1);
}

static void signals_interrupt_receive_but_not_a_blocking_call(puzzled_client *client)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = ignore}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 2000}, {0, 2000}}, NULL);
    EXPECT(status_of(puzzled_client_solve(client, "faulty", "sleep 50", 8)) == PUZZLED_STATUS_OK);
    uint64_t id = submit(client, "anytime");
    EXPECT(!puzzled_client_receive(client, -1) && errno == EINTR);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    EXPECT(!puzzled_client_receive(client, 10) && errno == EAGAIN);
    puzzled_client_cancel(client, id);
    puzzled_client_reply_destroy(puzzled_client_receive(client, -1));
}

static void expect_unsent(puzzled_client *client, const puzzled_client_request *request,
                          puzzled_client_status status)
{
    puzzled_client_reply *reply = puzzled_client_call(client, request);
    EXPECT(reply->attempts == 0 && *reply->message && same(reply->data, ""));
    EXPECT(status_of(reply) == status);
}

static void malformed_requests_are_refused_unsent(puzzled_client *client)
{
    static const puzzled_client_pair many[257];
    const size_t size = sizeof(puzzled_client_request);
    const puzzled_client_request malformed[] = {
        {.plugin = "faulty"},
        {size, .kind = 99},
        {size, .plugin = "\xff"},
        {size, .options = &(puzzled_client_pair){"a", "\xc3"}, .option_count = 1},
        {size, .puzzle_size = 1},
    };
    for (size_t i = 0; i < sizeof malformed / sizeof *malformed; i++)
        expect_unsent(client, &malformed[i], PUZZLED_STATUS_BAD_REQUEST);
    expect_unsent(client, &(puzzled_client_request){size, .options = many, .option_count = 257},
                  PUZZLED_STATUS_TOO_LARGE);
}

static void shorter_and_longer_structs_work(puzzled_client *client)
{
    struct {
        puzzled_client_request known;
        uint64_t later;
    } request = {job("faulty", "echo x")};
    request.known.struct_size = sizeof request;
    EXPECT(status_of(puzzled_client_call(client, &request.known)) == PUZZLED_STATUS_OK);
    request.later = 1;
    expect_unsent(client, &request.known, PUZZLED_STATUS_BAD_REQUEST);
    request.known.format = "beyond the end";
    request.known.struct_size = offsetof(puzzled_client_request, format);
    EXPECT(status_of(puzzled_client_call(client, &request.known)) == PUZZLED_STATUS_OK);
}

#define SCENARIO(name)                                                                             \
    {                                                                                              \
#name, name                                                                                \
    }

static const struct {
    const char *name;
    void (*run)(puzzled_client *client);
} scenarios[] = {
    SCENARIO(a_reply_has_the_whole_result),
    SCENARIO(a_generated_puzzle_is_solved_and_checked),
    SCENARIO(the_daemon_answers_its_own_calls),
    SCENARIO(the_window_bounds_submits_but_not_blocking_calls),
    SCENARIO(an_event_loop_misses_nothing_and_does_not_spin),
    SCENARIO(an_event_loop_is_woken_by_timers),
    SCENARIO(a_deadline_ends_a_job),
    SCENARIO(a_cancel_from_progress_gives_the_best_so_far),
    SCENARIO(a_cancel_ends_a_job_sent_or_not),
    SCENARIO(destroy_cancels_what_is_pending),
    SCENARIO(signals_interrupt_receive_but_not_a_blocking_call),
    SCENARIO(malformed_requests_are_refused_unsent),
    SCENARIO(shorter_and_longer_structs_work),
};

static void run_scenario(void (*run)(puzzled_client *client))
{
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    puzzled_client_config config = {sizeof config, .window = WINDOW, .grace_ms = PATIENCE_MS,
                                    .connect_timeout_ms = PATIENCE_MS};
    puzzled_client *client = puzzled_client_new(&config, NULL, 0);
    EXPECT(client != NULL);
    run(client);
    EXPECT(signal(SIGINT, SIG_DFL) == SIG_DFL && signal(SIGTERM, SIG_DFL) == SIG_DFL);
    puzzled_client_destroy(client);
}

int main(int argc, char **argv)
{
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++) {
        if (argc == 1) {
            puts(scenarios[i].name);
        } else if (same(argv[1], scenarios[i].name)) {
            run_scenario(scenarios[i].run);
            return 0;
        }
    }
    return argc > 1;
}

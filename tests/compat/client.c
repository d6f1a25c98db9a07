/* client ENDPOINT: uses every function of client.h 1.0 on the plugin beside this file, and prints
 * what comes back. */
#include <puzzled/client.h>

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void show(const char *what, puzzled_client_reply *reply)
{
    printf("%s: %s", what, puzzled_client_status_name(reply->status));
    if (reply->line)
        printf(" at %" PRIu64 ":%" PRIu64 " of %d, %s", reply->line, reply->column,
               reply->in_answer, strstr(reply->message, ": ") + 2);
    if (*reply->plugin_version)
        printf(" [%s] %zu %s %s, steps %" PRIu64 ", flags %d%d%d, attempts %" PRIu32, reply->data,
               reply->size, reply->format, reply->plugin_version, reply->steps, reply->binary,
               reply->optimal, reply->stopped_early, reply->attempts);
    for (size_t i = 0; i < reply->detail_count; i++)
        printf(", %s", reply->details[i].key);
    for (size_t i = 0; i < reply->warning_count; i++)
        printf(", %s", reply->warnings[i]);
    putchar('\n');
    puzzled_client_reply_destroy(reply);
}

static void call_each_kind(puzzled_client *client)
{
    const puzzled_client_pair option = {"second", "two"};
    puzzled_client_request request = {
        .struct_size = sizeof request,
        .plugin = "frozen",
        .options = &option,
        .option_count = 1,
        .puzzle = "in",
        .puzzle_size = 2,
        .format = "text",
        .output_format = "bytes",
        .answer = "out",
        .answer_size = 3,
        .answer_format = "text",
        .seed = 42,
    };
    show("solve", puzzled_client_call(client, &request));
    request.kind = PUZZLED_CLIENT_CHECK;
    show("check", puzzled_client_call(client, &request));
    request.kind = PUZZLED_CLIENT_GENERATE;
    show("generate", puzzled_client_call(client, &request));
    request.kind = PUZZLED_CLIENT_PING;
    show("ping", puzzled_client_call(client, &request));
    show("simple", puzzled_client_solve(client, "frozen", "end 6", 5));
}

static void cancel_on_progress(puzzled_client *client, const puzzled_client_progress *progress)
{
    *(double *)progress->user = progress->fraction;
    puzzled_client_cancel(client, progress->id);
}

static void pipeline(puzzled_client *client)
{
    double fraction = 0;
    puzzled_client_request request = {
        .struct_size = sizeof request,
        .timeout_ms = 60000,
        .plugin = "frozen",
        .puzzle = "wait",
        .puzzle_size = 4,
        .on_progress = cancel_on_progress,
        .user = &fraction,
    };
    uint64_t id = puzzled_client_submit(client, &request);
    uint64_t past_window = puzzled_client_submit(client, &request);
    printf("pending %zu, next id %" PRIu64 "\n", puzzled_client_pending(client), past_window);
    puzzled_client_reply *reply = puzzled_client_receive(client, -1);
    printf("mine %d, fraction %g\n", reply->id == id && reply->user == &fraction, fraction);
    show("pipelined", reply);
}

int main(int argc, char **argv)
{
    char error[256];
    puzzled_client_config config = {.struct_size = sizeof config,
                                    .endpoints = (const char *const *)argv + 1,
                                    .endpoint_count = (size_t)argc - 1,
                                    .window = 1,
                                    .connect_timeout_ms = 60000};
    puzzled_client *client = puzzled_client_new(&config, error, sizeof error);
    if (!client) {
        fprintf(stderr, "%s\n", error);
        return 1;
    }
    printf("major %.1s, descriptor %d\n", puzzled_client_version(), puzzled_client_fd(client) > 2);
    call_each_kind(client);
    pipeline(client);
    puzzled_client_destroy(client);
    return 0;
}

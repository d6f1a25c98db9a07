/* Drives the client library for test_client_scenarios.py, which describes the lines: `driver
 * SETTINGS` submits a request or a cancel for each line of JSON on its standard input, and prints a
 * line for each reply. It ends with its input. */
#include <puzzled/client.h>

#include <jansson.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_ENDPOINTS = 8, MOST_TEXT = 100 };

static const char *text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static uint32_t number(const json_t *object, const char *key)
{
    return (uint32_t)json_integer_value(json_object_get(object, key));
}

static bool says(const json_t *object, const char *key, const char *value)
{
    return text(object, key) && strcmp(text(object, key), value) == 0;
}

static puzzled_client *open_client(const json_t *settings)
{
    const char *endpoints[MOST_ENDPOINTS];
    puzzled_client_config config = {.struct_size = sizeof config,
                                    .endpoints = endpoints,
                                    .key_file = text(settings, "key_file"),
                                    .server_key_file = text(settings, "server_key_file"),
                                    .window = number(settings, "window"),
                                    .attempts = number(settings, "attempts"),
                                    .grace_ms = number(settings, "grace_ms"),
                                    .connect_timeout_ms = number(settings, "connect_timeout_ms"),
                                    .max_batch = number(settings, "max_batch")};
    char *list = strdup(text(settings, "endpoints"));
    for (char *rest = list; rest && config.endpoint_count < MOST_ENDPOINTS;)
        endpoints[config.endpoint_count++] = strsep(&rest, ",");
    char error[512];
    puzzled_client *client = puzzled_client_new(&config, error, sizeof error);
    if (!client)
        fprintf(stderr, "driver: %s\n", error);
    free(list);
    return client;
}

static uint64_t submit(puzzled_client *client, const json_t *line)
{
    const char *start = text(line, "puzzle") ? text(line, "puzzle") : "";
    size_t padding = number(line, "pad");
    char *puzzle = malloc(strlen(start) + padding + 1);
    if (!puzzle)
        abort();
    memset(stpcpy(puzzle, start), 'x', padding);
    uint64_t job_number = number(line, "number");
    puzzled_client_request request = {
        .struct_size = sizeof request,
        .kind = says(line, "call", "ping")    ? PUZZLED_CLIENT_PING
                : says(line, "call", "fetch") ? PUZZLED_CLIENT_FETCH
                : says(line, "call", "kill")  ? PUZZLED_CLIENT_KILL
                                              : PUZZLED_CLIENT_SOLVE,
        .plugin = text(line, "plugin"),
        .puzzle = puzzle,
        .puzzle_size = strlen(start) + padding,
        .timeout_ms = number(line, "timeout_ms"),
        .run_timeout_ms = number(line, "run_timeout_ms"),
        .priority = says(line, "priority", "high")  ? PUZZLED_PRIORITY_HIGH
                    : says(line, "priority", "low") ? PUZZLED_PRIORITY_LOW
                                                    : PUZZLED_PRIORITY_NORMAL,
        .tag = text(line, "tag"),
        .detach = json_is_true(json_object_get(line, "detach")),
        .ticket = text(line, "ticket"),
        .wait_ms = number(line, "wait_ms"),
        .numbers = &job_number,
        .number_count = job_number > 0,
        .user = json_object_get(line, "id"),
    };
    uint64_t id = puzzled_client_submit(client, &request);
    if (!id)
        abort(); /* the test has sent more than its window */
    free(puzzle);
    return id;
}

/* `lines` keeps every request so far, with the library's id as its "submitted". */
static void obey(puzzled_client *client, json_t *line, json_t *lines)
{
    json_t *cancelled = json_object_get(line, "cancel");
    if (!cancelled)
        json_object_set_new(line, "submitted", json_integer((json_int_t)submit(client, line)));
    for (size_t i = 0; cancelled && i < json_array_size(lines); i++) {
        json_t *earlier = json_array_get(lines, i);
        if (json_equal(json_object_get(earlier, "id"), cancelled))
            puzzled_client_cancel(client, number(earlier, "submitted"));
    }
    json_array_append_new(lines, line);
}

static void print(puzzled_client_reply *reply)
{
    json_t *warnings = json_array();
    for (size_t i = 0; i < reply->warning_count; i++)
        json_array_append_new(warnings, json_string(reply->warnings[i]));
    size_t shown = reply->binary ? 0 : reply->size < MOST_TEXT ? reply->size : MOST_TEXT;
    json_t *line =
        json_pack("{s:O, s:s, s:i, s:s, s:s%, s:s, s:o, s:s}", "id", reply->user, "status",
                  puzzled_client_status_name(reply->status), "attempts", (int)reply->attempts,
                  "message", reply->message, "text", reply->data, shown, "stop_reason",
                  puzzled_client_stop_reason_name(reply->stop_reason), "warnings", warnings,
                  "ticket", reply->ticket);
    json_dumpf(line, stdout, 0);
    putchar('\n');
    json_decref(line);
    puzzled_client_reply_destroy(reply);
}

/* Obeys the lines that have come, all before the client next runs. False at the input's end. */
static bool read_lines(puzzled_client *client, json_t *lines)
{
    static char buffer[1 << 16];
    static size_t size;
    ssize_t count = read(STDIN_FILENO, buffer + size, sizeof buffer - size);
    if (count <= 0)
        return false;
    size += (size_t)count;
    char *start = buffer;
    for (char *end; (end = memchr(start, '\n', size)); start = end + 1) {
        obey(client, json_loadb(start, (size_t)(end - start), 0, NULL), lines);
        size -= (size_t)(end + 1 - start);
    }
    memmove(buffer, start, size);
    return true;
}

int main(int argc, char **argv)
{
    json_t *settings = argc == 2 ? json_loads(argv[1], 0, NULL) : NULL;
    puzzled_client *client = settings ? open_client(settings) : NULL;
    json_decref(settings);
    if (!client)
        return 2;
    json_t *lines = json_array();
    struct pollfd watched[] = {{STDIN_FILENO, POLLIN}, {puzzled_client_fd(client), POLLIN}};
    while (poll(watched, 2, -1) > 0 && (!watched[0].revents || read_lines(client, lines))) {
        for (puzzled_client_reply *reply; (reply = puzzled_client_receive(client, 0));)
            print(reply);
        fflush(stdout);
    }
    puzzled_client_destroy(client);
    json_decref(lines);
    return 0;
}

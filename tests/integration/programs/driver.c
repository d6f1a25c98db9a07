/* Drives the client library for test_client_scenarios.py, which describes the lines: `driver
 * SETTINGS` submits a request or a cancel for each line of JSON on its standard input, and prints a
 * line for each reply. It ends with its input. */
#include <puzzled/client.h>

#include <jansson.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_ENDPOINTS = 8, MOST_FILES = 8, MOST_TEXT = 100 };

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

static bool flag(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

static json_t *real_or_null(double value)
{
    return isnan(value) ? json_null() : json_real(value);
}

/* What a callback hears is printed at once, as {"id": ID, KEY: VALUE}. */
static void print_heard(const json_t *id, const char *key, json_t *value)
{
    json_t *line = json_pack("{s:O, s:o}", "id", id, key, value);
    json_dumpf(line, stdout, 0);
    putchar('\n');
    json_decref(line);
}

static void hear_answer(puzzled_client *client, const puzzled_client_reply *answer)
{
    (void)client;
    print_heard(answer->user, "answer", json_stringn(answer->data, answer->size));
}

static void hear_log(puzzled_client *client, const puzzled_client_log *log)
{
    (void)client;
    if (log->missed)
        print_heard(log->user, "piece",
                    json_sprintf("\n[%d bytes of the log were missed]\n", (int)log->missed));
    print_heard(log->user, "piece", json_stringn(log->data, log->size));
}

static puzzled_client_kind kind_of(const json_t *line)
{
    static const char *const calls[] = {
        [PUZZLED_CLIENT_PING] = "ping",           [PUZZLED_CLIENT_RELOAD] = "reload",
        [PUZZLED_CLIENT_LIST_JOBS] = "list_jobs", [PUZZLED_CLIENT_KILL] = "kill",
        [PUZZLED_CLIENT_FETCH] = "fetch",         [PUZZLED_CLIENT_ROLLBACK] = "rollback"};
    for (size_t kind = 0; kind < sizeof calls / sizeof *calls; kind++)
        if (calls[kind] && says(line, "call", calls[kind]))
            return (puzzled_client_kind)kind;
    return PUZZLED_CLIENT_SOLVE;
}

static size_t list_files(puzzled_client_file files[MOST_FILES], json_t *contents)
{
    size_t count = 0;
    const char *name;
    json_t *content;
    json_object_foreach(contents, name, content)
    {
        if (count < MOST_FILES)
            files[count++] = (puzzled_client_file){name, json_string_value(content),
                                                   json_string_length(content)};
    }
    return count;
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
    puzzled_client_file files[MOST_FILES];
    puzzled_client_request request = {
        .struct_size = sizeof request,
        .kind = kind_of(line),
        .plugin = text(line, "plugin"),
        .puzzle = puzzle,
        .puzzle_size = strlen(start) + padding,
        .timeout_ms = number(line, "timeout_ms"),
        .run_timeout_ms = number(line, "run_timeout_ms"),
        .priority = says(line, "priority", "high")  ? PUZZLED_PRIORITY_HIGH
                    : says(line, "priority", "low") ? PUZZLED_PRIORITY_LOW
                                                    : PUZZLED_PRIORITY_NORMAL,
        .tag = text(line, "tag"),
        .detach = flag(line, "detach"),
        .ticket = text(line, "ticket"),
        .wait_ms = number(line, "wait_ms"),
        .numbers = &job_number,
        .number_count = job_number > 0,
        .user = json_object_get(line, "id"),
        .puzzle_name = text(line, "puzzle_name"),
        .files = files,
        .file_count = list_files(files, json_object_get(line, "files")),
        .has_stop_at = json_object_get(line, "stop_at") != NULL,
        .stop_at = json_number_value(json_object_get(line, "stop_at")),
        .stop_stalled_ms = number(line, "stop_stalled_ms"),
        .on_answer = flag(line, "follow") ? hear_answer : NULL,
        .on_log = flag(line, "follow") ? hear_log : NULL,
        .want_log = flag(line, "want_log"),
        .want_best = flag(line, "want_best"),
        .finished = flag(line, "finished"),
        .after_ticket = text(line, "after_ticket"),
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

static json_t *array_of(const char *const *strings, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, json_string(strings[i]));
    return array;
}

static json_t *search_fields(const puzzled_client_reply *reply)
{
    json_t *refused = json_object();
    for (size_t i = 0; i < reply->refused_count; i++)
        json_object_set_new(refused, reply->refused[i].key, json_string(reply->refused[i].value));
    const char *const senses[] = {NULL, "min", "max"};
    return json_pack("{s:o, s:o, s:s?, s:I, s:I, s:s, s:s, s:s, s:s, s:s?, s:o, s:o}", "objective",
                     real_or_null(reply->objective), "bound", real_or_null(reply->bound), "sense",
                     senses[reply->sense], "cpu_us", (json_int_t)reply->cpu_us, "peak_memory_bytes",
                     (json_int_t)reply->peak_memory_bytes, "log", reply->log, "plugin",
                     reply->plugin, "tag", reply->tag, "puzzle_name", reply->puzzle_name, "best",
                     reply->best ? reply->best->data : NULL, "tickets",
                     array_of(reply->tickets, reply->ticket_count), "refused", refused);
}

static void print(puzzled_client_reply *reply)
{
    json_t *warnings = array_of(reply->warnings, reply->warning_count);
    size_t shown = reply->binary ? 0 : reply->size < MOST_TEXT ? reply->size : MOST_TEXT;
    json_t *line =
        json_pack("{s:O, s:s, s:i, s:s, s:s%, s:s, s:o, s:s}", "id", reply->user, "status",
                  puzzled_client_status_name(reply->status), "attempts", (int)reply->attempts,
                  "message", reply->message, "text", reply->data, shown, "stop_reason",
                  puzzled_client_stop_reason_name(reply->stop_reason), "warnings", warnings,
                  "ticket", reply->ticket);
    json_object_update_new(line, search_fields(reply));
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

#include "report.h"

#include "json.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

static exit_status exit_status_of(puzzled_client_status status)
{
    switch (status) {
    case PUZZLED_STATUS_OK:
        return EXIT_OK;
    case PUZZLED_STATUS_UNSOLVABLE:
    case PUZZLED_STATUS_WRONG_ANSWER:
        return EXIT_NO;
    case PUZZLED_STATUS_INVALID_INPUT:
    case PUZZLED_STATUS_BAD_REQUEST:
    case PUZZLED_STATUS_UNKNOWN_PLUGIN:
    case PUZZLED_STATUS_UNSUPPORTED:
    case PUZZLED_STATUS_TOO_LARGE:
    case PUZZLED_STATUS_UNAUTHORIZED:
        return EXIT_USAGE;
    default:
        return EXIT_TROUBLE;
    }
}

bool has_result(const puzzled_client_reply *reply)
{
    return exit_status_of(reply->status) <= EXIT_NO;
}

static const char *message_or_name(puzzled_client_status status, const char *message)
{
    return *message ? message : puzzled_client_status_name(status);
}

exit_status report_failure(puzzled_client_status status, const char *message, bool json)
{
    if (json)
        json_print(json_outcome(status, message));
    else
        complain(EXIT_TROUBLE, "%s", message_or_name(status, message));
    if (status == PUZZLED_STATUS_UNREACHABLE)
        complain(EXIT_TROUBLE, "start one with `puzzled`, name another with --endpoint, or use "
                               "--local for a private one");
    else if (status == PUZZLED_STATUS_UNAUTHORIZED)
        complain(EXIT_USAGE, "check --key, --server-key and the daemon's --authorized-keys");
    return exit_status_of(status);
}

exit_status report_data(const char *data, size_t size, bool binary)
{
    if (size == 0)
        return EXIT_OK;
    if (!isatty(STDOUT_FILENO))
        fwrite(data, 1, size, stdout);
    else if (!binary)
        console_write(stdout, data, size);
    else
        return complain(EXIT_USAGE,
                        "the output is binary: redirect it, or choose another format with --to");
    return EXIT_OK;
}

static void add_result(json_t *line, const puzzled_client_reply *reply)
{
    json_t *details = json_object();
    for (size_t i = 0; i < reply->detail_count; i++)
        json_object_set_new(details, reply->details[i].key, json_text(reply->details[i].value));
    json_t *warnings = json_array();
    for (size_t i = 0; i < reply->warning_count; i++)
        json_array_append_new(warnings, json_text(reply->warnings[i]));

    json_set_data(line, "answer", reply->data, reply->size, reply->binary);
    json_object_set_new(line, "format", json_text(reply->format));
    json_object_set_new(line, "binary", json_boolean(reply->binary));
    json_object_set_new(line, "steps", json_integer((json_int_t)reply->steps));
    json_object_set_new(line, "optimal", json_boolean(reply->optimal));
    json_object_set_new(line, "stopped_early", json_boolean(reply->stopped_early));
    json_object_set_new(line, "details", details);
    json_object_set_new(line, "warnings", warnings);
    json_object_set_new(line, "plugin_version", json_text(reply->plugin_version));
    json_object_set_new(line, "queue_us", json_integer((json_int_t)reply->queue_us));
    json_object_set_new(line, "solve_us", json_integer((json_int_t)reply->solve_us));
}

static void print_json(const subject *job, const puzzled_client_reply *reply)
{
    json_t *line = allocated(json_object());
    json_object_set_new(line, "file", job->puzzle_file ? json_text(job->puzzle_file) : json_null());
    json_object_update_new(line, json_outcome(reply->status, reply->message));
    if (reply->line > 0)
        json_object_set_new(
            line, "location",
            json_pack("{s:s, s:I, s:I}", "input", reply->in_answer ? "answer" : "puzzle", "line",
                      (json_int_t)reply->line, "column", (json_int_t)reply->column));
    if (has_result(reply))
        add_result(line, reply);
    /* As a string, since many readers of JSON round numbers past 2^53. */
    if (job->request->kind == PUZZLED_CLIENT_GENERATE)
        json_object_set_new(line, "seed", json_sprintf("%" PRIu64, job->request->seed));
    json_print(line);
}

static const char *shown_name(const char *file)
{
    return !file ? "puzzlectl" : strcmp(file, "-") == 0 ? "<stdin>" : file;
}

/* The file that a reply's message is about. */
static const char *culprit(const subject *job, const puzzled_client_reply *reply)
{
    bool about_answer = reply->line > 0 ? reply->in_answer : has_result(reply);
    return shown_name(about_answer && job->answer_file ? job->answer_file : job->puzzle_file);
}

static void explain(const subject *job, const puzzled_client_reply *reply)
{
    for (size_t i = 0; i < reply->warning_count; i++)
        console_line(stderr, "%s: warning: %s", shown_name(job->puzzle_file), reply->warnings[i]);

    const char *file = culprit(job, reply);
    const char *after_place = strstr(reply->message, ": ");
    if (reply->line > 0 && after_place)
        console_line(stderr, "%s:%" PRIu64 ":%" PRIu64 "%s", file, reply->line, reply->column,
                     after_place);
    else if (reply->status != PUZZLED_STATUS_OK || *reply->message)
        console_line(stderr, "%s: %s", file, message_or_name(reply->status, reply->message));
    else if (job->answer_file)
        console_line(stderr, "%s: the answer is right", file);

    if (reply->stopped_early)
        console_line(stderr, "%s: stopped early; the best answer so far has %" PRIu64 " steps",
                     file, reply->steps);
}

exit_status report_job(const subject *job, const puzzled_client_reply *reply, bool json)
{
    exit_status shown = EXIT_OK;
    if (json)
        print_json(job, reply);
    else
        shown = report_data(reply->data, reply->size, reply->binary);
    fflush(stdout);
    if (!json)
        explain(job, reply);
    return shown != EXIT_OK ? shown : exit_status_of(reply->status);
}

exit_status report_unread(const subject *job, const char *file, int error, bool json)
{
    char message[PATH_MAX + 100];
    snprintf(message, sizeof message, "%s: %s", shown_name(file),
             error == EFBIG ? "larger than the daemon's --max-request, which `puzzlectl ping` shows"
                            : strerror(error));
    puzzled_client_status status =
        error == EFBIG ? PUZZLED_STATUS_TOO_LARGE : PUZZLED_STATUS_BAD_REQUEST;
    if (json)
        print_json(job, &(puzzled_client_reply){.status = status, .message = message});
    else
        console_line(stderr, "%s", message);
    return exit_status_of(status);
}

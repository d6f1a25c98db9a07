#include "report.h"

#include "input.h"
#include "json.h"
#include "record.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

exit_status exit_status_of(puzzled_client_status status)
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
    case PUZZLED_STATUS_UNKNOWN_TICKET:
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

static bool is_mid_line; /* the last answer has no line end */

static bool output_is_terminal(void)
{
    static int known = -1;
    if (known < 0)
        known = isatty(STDOUT_FILENO);
    return known;
}

exit_status report_data(const char *data, size_t size, bool binary)
{
    if (size == 0)
        return EXIT_OK;
    is_mid_line = !binary && data[size - 1] != '\n';
    if (!output_is_terminal())
        fwrite(data, 1, size, stdout);
    else if (!binary)
        console_write(stdout, data, size);
    else
        return complain(EXIT_USAGE,
                        "the output is binary: redirect it, or choose another format with --to");
    return EXIT_OK;
}

static const char *shown_name(const subject *job, const char *file)
{
    return file ? input_name(file) : job->request->ticket ? job->request->ticket : "puzzlectl";
}

void report_heading(const subject *job)
{
    if (!output_is_terminal() || job->request->detach)
        return;
    if (is_mid_line)
        putchar('\n');
    is_mid_line = false;
    if (job->request->kind == PUZZLED_CLIENT_GENERATE)
        console_line(stdout, "==> seed %" PRIu64 " <==", job->request->seed);
    else
        console_line(stdout, "==> %s <==", shown_name(job, job->puzzle_file));
}

/* The file that a reply's message is about. */
static const char *culprit(const subject *job, const puzzled_client_reply *reply)
{
    bool about_answer = reply->line > 0 ? reply->in_answer : has_result(reply);
    return shown_name(job, about_answer && job->answer_file ? job->answer_file : job->puzzle_file);
}

static const char *stop_reason_text(puzzled_client_stop_reason reason)
{
    switch (reason) {
    case PUZZLED_STOP_REASON_DEADLINE:
        return " (its deadline came)";
    case PUZZLED_STOP_REASON_RUN_TIMEOUT:
        return " (its run timeout came)";
    case PUZZLED_STOP_REASON_CANCEL:
        return " (it was cancelled)";
    case PUZZLED_STOP_REASON_SHUTDOWN:
        return " (the daemon shut down)";
    default:
        return "";
    }
}

static void explain(const subject *job, const puzzled_client_reply *reply)
{
    for (size_t i = 0; i < reply->warning_count; i++)
        console_line(stderr, "%s: warning: %s", shown_name(job, job->puzzle_file),
                     reply->warnings[i]);

    const char *file = culprit(job, reply);
    const char *after_place = strstr(reply->message, ": ");
    if (reply->line > 0 && after_place)
        console_line(stderr, "%s:%" PRIu64 ":%" PRIu64 "%s", file, reply->line, reply->column,
                     after_place);
    else if (reply->status != PUZZLED_STATUS_OK || *reply->message)
        console_line(stderr, "%s: %s", file, message_or_name(reply->status, reply->message));
    else if (job->answer_file)
        console_line(stderr, "%s: the answer is right", file);

    /* A plugin that does not count steps, such as a program, leaves them at 0. */
    if (reply->stopped_early && reply->steps == 0)
        console_line(stderr, "%s: stopped early; this is the best answer so far%s", file,
                     stop_reason_text(reply->stop_reason));
    else if (reply->stopped_early)
        console_line(stderr, "%s: stopped early; the best answer so far has %" PRIu64 " steps%s",
                     file, reply->steps, stop_reason_text(reply->stop_reason));
}

/* The details of an unfinished job are its state, and the fraction and note of its progress. */
static void explain_unfinished(const subject *job, const puzzled_client_reply *reply)
{
    if (reply->detail_count < 3) {
        explain(job, reply);
        return;
    }
    char percent[16] = "";
    double fraction = strtod(reply->details[1].value, NULL);
    if (fraction >= 0)
        snprintf(percent, sizeof percent, ", %.0f%%", floor(fraction * 100));
    const char *note = reply->details[2].value;
    console_line(stderr, "%s: unfinished: %s%s%s%s", shown_name(job, NULL), reply->details[0].value,
                 percent, *note ? ", " : "", note);
}

exit_status report_job(const subject *job, const puzzled_client_reply *reply, bool json)
{
    exit_status status = exit_status_of(reply->status);
    bool is_stored = job->request->detach && reply->status == PUZZLED_STATUS_OK;
    if (json) {
        record_print(job, reply, has_result(reply) && !is_stored);
    } else if (is_stored) {
        console_line(stdout, "%s", reply->ticket);
        if (*reply->message)
            console_line(stderr, "%s: warning: %s", shown_name(job, job->puzzle_file),
                         reply->message);
    } else if (reply->status == PUZZLED_STATUS_UNFINISHED) {
        explain_unfinished(job, reply);
    } else {
        if (!job->output_file && report_data(reply->data, reply->size, reply->binary) != EXIT_OK)
            status = EXIT_USAGE;
        explain(job, reply);
    }
    return status;
}

exit_status report_refusal(const subject *job, puzzled_client_status status, const char *message,
                           bool json)
{
    if (json)
        record_print(job, &(puzzled_client_reply){.status = status, .message = message}, false);
    else
        console_line(stderr, "%s", message);
    return exit_status_of(status);
}

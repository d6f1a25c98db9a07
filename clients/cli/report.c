#include "report.h"

#include "amounts.h"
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

const puzzled_client_reply *answer_in(const subject *job, const puzzled_client_reply *reply)
{
    if (reply->status == PUZZLED_STATUS_UNFINISHED)
        return job->request->want_best ? reply->best : NULL;
    return has_result(reply) && !job->request->detach ? reply : NULL;
}

puzzled_client_reply bare_reply(puzzled_client_status status, const char *message)
{
    return (puzzled_client_reply){.status = status, .message = message, .ticket = "", .plugin = ""};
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
    if (file)
        return input_name(file);
    return job->is_text ? "<text>" : job->request->ticket ? job->request->ticket : "puzzlectl";
}

static void end_line(void)
{
    if (is_mid_line)
        putchar('\n');
    is_mid_line = false;
}

void report_heading(const subject *job)
{
    if (!output_is_terminal() || job->request->detach)
        return;
    end_line();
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
    case PUZZLED_STOP_REASON_FAILURE:
        return " (the solver failed)";
    case PUZZLED_STOP_REASON_RULE:
        return " (a rule for stopping was met)";
    default:
        return "";
    }
}

/* Such as " has 5 steps", or "" if the solver has not said. For the caller to free. */
static char *worth_of(const puzzled_client_reply *answer)
{
    bool counts_steps = answer->steps > 0 &&
                        (isnan(answer->objective) || answer->objective == (double)answer->steps);
    if (!counts_steps && isnan(answer->objective))
        return formatted("%s", "");
    return formatted(
        counts_steps ? " has %s steps%s%s" : " has the objective %s%s%s",
        number_text(counts_steps ? (double)answer->steps : answer->objective, "?").chars,
        isfinite(answer->bound) ? ", and the bound is " : "", number_text(answer->bound, "").chars);
}

static void explain_best(const char *file, const char *before, const puzzled_client_reply *answer,
                         const char *after)
{
    char *worth = worth_of(answer);
    console_line(stderr, "%s: %s%sthe best answer so far%s%s", file, before,
                 *worth ? "" : "this is ", worth, after);
    free(worth);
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

    if (reply->stopped_early)
        explain_best(file, "stopped early; ", reply, stop_reason_text(reply->stop_reason));
    else if (reply->optimal && job->request->on_answer)
        console_line(stderr, "%s: the last answer is optimal", file);
}

static void explain_unfinished(const subject *job, const puzzled_client_reply *reply)
{
    Puzzled__V1__JobInfo *info =
        allocated(puzzled__v1__job_info__unpack(NULL, reply->size, (const uint8_t *)reply->data));
    char *state = enum_name(&puzzled__v1__job_state__descriptor, (int)info->state);
    char *progress = progress_text(info);
    console_line(stderr, "%s: unfinished: %s%s%s", shown_name(job, NULL), state,
                 *progress ? ", " : "", progress);
    free(progress);
    free(state);
    puzzled__v1__job_info__free_unpacked(info, NULL);
}

char *progress_text(const Puzzled__V1__JobInfo *job)
{
    if (*job->reason || !job->progress)
        return formatted("%s", job->reason);
    double fraction = job->progress->fraction;
    const char *note = job->progress->note;
    if (!(fraction >= 0 && fraction <= 1))
        return formatted("%s", note);
    return formatted("%d%%%s%s", (int)(fraction * 100), *note ? ", " : "", note);
}

static exit_status print_answer(const subject *job, const puzzled_client_reply *answer)
{
    if (job->output_file || job->is_shown)
        return EXIT_OK;
    exit_status status = report_data(answer->data, answer->size, answer->binary);
    if (job->request->on_answer)
        end_line();
    return status;
}

exit_status report_job(const subject *job, const puzzled_client_reply *reply, bool json)
{
    const puzzled_client_reply *answer = answer_in(job, reply);
    exit_status status = exit_status_of(answer ? answer->status : reply->status);
    if (json) {
        record_print(job, reply, answer);
        return status;
    }
    if (answer && print_answer(job, answer) != EXIT_OK)
        status = EXIT_USAGE;
    const char *file = shown_name(job, job->puzzle_file);
    if (job->request->detach && reply->status == PUZZLED_STATUS_OK) {
        console_line(stdout, "%s", reply->ticket);
        if (*reply->message)
            console_line(stderr, "%s: warning: %s", file, reply->message);
    } else if (job->goes_on) {
        explain_best(file, "", reply, "");
    } else if (reply->status == PUZZLED_STATUS_UNFINISHED) {
        explain_unfinished(job, reply);
        if (answer)
            explain_best(file, "", answer, "");
    } else {
        explain(job, reply);
    }
    return status;
}

exit_status report_refusal(const subject *job, puzzled_client_status status, const char *message,
                           bool json)
{
    puzzled_client_reply reply = bare_reply(status, message);
    if (json)
        record_print(job, &reply, NULL);
    else
        console_line(stderr, "%s", message);
    return exit_status_of(status);
}

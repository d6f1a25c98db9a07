/* jobs and kill. With several endpoints they ask each daemon in turn. */
#include "amounts.h"
#include "commands.h"
#include "json.h"
#include "report.h"
#include "table.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

typedef Puzzled__V1__JobInfo job_info;
typedef Puzzled__V1__ListJobsReply job_list;

/* Asks one daemon, or with NULL whichever the client chooses. People are told of a failure at once,
 * and `line` takes its status for JSON. Returns as session_ask does. */
static void *ask(session *daemon, const char *endpoint, const puzzled_client_request *request,
                 const ProtobufCMessageDescriptor *type, json_t *line, exit_status *worst)
{
    puzzled_client_reply *reply = session_call(daemon, endpoint, request);
    void *message = reply_unpack(reply, type);
    if (!message) {
        json_object_update_new(line, json_outcome(reply->status, reply->message));
        *worst = worse(*worst, daemon->json ? exit_status_of(reply->status)
                                            : report_failure(reply->status, reply->message, false));
    } else if (*reply->message) {
        complain(EXIT_OK, "warning: %s", reply->message);
        if (*worst == EXIT_OK)
            json_object_set_new(line, "message", json_text(reply->message));
    }
    puzzled_client_reply_destroy(reply);
    return message;
}

static void add_row(table *rows, const job_info *job)
{
    bool is_finished = job->state == PUZZLED__V1__JOB_STATE__JOB_STATE_FINISHED;
    char *state = is_finished ? enum_name(&puzzled__v1__status__descriptor, (int)job->status)
                              : enum_name(&puzzled__v1__job_state__descriptor, (int)job->state);
    char *priority = enum_name(&puzzled__v1__priority__descriptor, (int)job->priority);
    char *progress = progress_text(job);
    if (*job->ticket)
        table_add(rows, "%s", job->ticket);
    else
        table_add(rows, "%" PRIu64, job->number);
    table_add(rows, "%s", job->plugin);
    table_add(rows, "%s", state);
    table_add(rows, "%s", priority);
    table_add(rows, "%s", span_text((double)job->age_ms / 1000).chars);
    table_add(rows, "%s", span_text((double)job->run_ms / 1000).chars);
    table_add(rows, "%s", *job->client ? job->client : "-");
    table_add(rows, "%s", *job->tag ? job->tag : "-");
    table_add(rows, "%s", *job->puzzle_name ? job->puzzle_name : "-");
    table_add(rows, "%s", number_text(job->objective_value_case ? job->objective : NAN, "-").chars);
    table_add(rows, "%s", progress);
    free(progress);
    free(priority);
    free(state);
}

static void print_table(const job_list *listing)
{
    table rows =
        table_start("JOB\tPLUGIN\tSTATE\tPRIORITY\tAGE\tRAN\tCLIENT\tTAG\tFILE\tBEST\tPROGRESS");
    for (size_t i = 0; i < listing->n_jobs; i++)
        add_row(&rows, listing->jobs[i]);
    table_print(&rows, stdout);
}

/* Daemons that share a store all list its jobs. Each is kept in one list: that of the daemon which
 * runs it, or else the first. A daemon that did not answer has NULL for its list. */
static void drop_repeated_jobs(job_list **lists, size_t count)
{
    json_t *list_of_ticket = allocated(json_object());
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; lists[i] && j < lists[i]->n_jobs; j++) {
            const job_info *job = lists[i]->jobs[j];
            if (job->number > 0 || !json_object_get(list_of_ticket, job->ticket))
                json_object_set_new_nocheck(list_of_ticket, job->ticket,
                                            json_integer((json_int_t)i));
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (!lists[i])
            continue;
        size_t kept = 0;
        for (size_t j = 0; j < lists[i]->n_jobs; j++) {
            job_info *job = lists[i]->jobs[j];
            json_int_t home = json_integer_value(json_object_get(list_of_ticket, job->ticket));
            if (!*job->ticket || home == (json_int_t)i)
                lists[i]->jobs[kept++] = job;
            else
                puzzled__v1__job_info__free_unpacked(job, NULL);
        }
        lists[i]->n_jobs = kept;
    }
    json_decref(list_of_ticket);
}

/* A store's jobs count once, by the largest figure that any of its daemons gives. */
static uint64_t count_matching_jobs(job_list *const *lists, size_t count)
{
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        if (!lists[i])
            continue;
        uint64_t counted = 0;
        for (size_t j = 0; j < i; j++)
            if (lists[j] && strcmp(lists[j]->store_id, lists[i]->store_id) == 0)
                counted = MAX(counted, lists[j]->stored);
        total += lists[i]->total - MIN(counted, lists[i]->stored);
    }
    return total;
}

static void print_lists(job_list *const *lists, const words *endpoints, const char *if_none)
{
    size_t shown = 0;
    for (size_t i = 0; i < endpoints->count; i++) {
        if (lists[i] && endpoints->count > 1)
            console_line(stdout, "==> %s <==", endpoints->items[i]);
        if (lists[i] && lists[i]->n_jobs > 0)
            print_table(lists[i]);
        shown += lists[i] ? lists[i]->n_jobs : 0;
    }
    uint64_t total = count_matching_jobs(lists, endpoints->count);
    if (total > shown)
        complain(EXIT_OK, "these are %zu of %" PRIu64 " jobs; see --limit, --tag and --client",
                 shown, total);
    else if (shown == 0 && if_none)
        complain(EXIT_OK, "%s", if_none);
}

static void add_to_count(json_t *line, const char *key, uint64_t count)
{
    uint64_t sum = (uint64_t)json_integer_value(json_object_get(line, key)) + count;
    json_object_set_new(line, key, json_integer((json_int_t)sum));
}

static void print_lists_as_json(job_list *const *lists, const words *endpoints, json_t *line)
{
    json_t *jobs = json_object_get(line, "jobs");
    for (size_t i = 0; i < endpoints->count; i++) {
        for (size_t j = 0; lists[i] && j < lists[i]->n_jobs; j++) {
            json_t *job = json_from_message(&lists[i]->jobs[j]->base);
            json_object_set_new(job, "endpoint", json_text(endpoints->items[i]));
            json_array_append_new(jobs, job);
        }
    }
    uint64_t total = count_matching_jobs(lists, endpoints->count);
    add_to_count(line, "total", MAX(total, json_array_size(jobs)));
    json_print(json_incref(line));
}

static puzzled_client_request selection(puzzled_client_kind kind, const arguments *args)
{
    return (puzzled_client_request){.struct_size = sizeof(puzzled_client_request),
                                    .kind = kind,
                                    .tag = args->tag,
                                    .client_name = args->client_name,
                                    .finished = args->given & FLAG_FINISHED,
                                    .limit = (uint32_t)args->limit};
}

exit_status command_jobs(session *daemon, const arguments *args)
{
    puzzled_client_request request = selection(PUZZLED_CLIENT_LIST_JOBS, args);
    json_t *line = json_outcome(PUZZLED_STATUS_OK, "");
    json_object_update_new(line, json_pack("{s:[], s:i}", "jobs", "total", 0));
    exit_status status = EXIT_OK;
    const words *endpoints = &daemon->endpoints;
    job_list **lists = allocated(calloc(endpoints->count, sizeof(job_list *)));
    for (size_t i = 0; i < endpoints->count; i++)
        lists[i] = ask(daemon, endpoints->items[i], &request,
                       &puzzled__v1__list_jobs_reply__descriptor, line, &status);
    drop_repeated_jobs(lists, endpoints->count);
    if (daemon->json)
        print_lists_as_json(lists, endpoints, line);
    else
        print_lists(lists, endpoints,
                    status != EXIT_OK  ? NULL
                    : request.finished ? "no results are kept"
                                       : "no unfinished jobs");
    for (size_t i = 0; i < endpoints->count; i++)
        puzzled__v1__list_jobs_reply__free_unpacked(lists[i], NULL);
    free(lists);
    json_decref(line);
    return status;
}

static void send_kill(session *daemon, const char *endpoint, const puzzled_client_request *request,
                      json_t *line, exit_status *worst)
{
    Puzzled__V1__KillReply *killed =
        ask(daemon, endpoint, request, &puzzled__v1__kill_reply__descriptor, line, worst);
    add_to_count(line, "count", killed ? killed->count : 0);
    puzzled__v1__kill_reply__free_unpacked(killed, NULL);
}

static exit_status kill_all(session *daemon, const arguments *args, const uint64_t *numbers,
                            size_t number_count, json_t *line)
{
    exit_status status = EXIT_OK;
    puzzled_client_request request = selection(PUZZLED_CLIENT_KILL, args);
    for (size_t i = 0; args->operands.count == 0 && i < daemon->endpoints.count; i++)
        send_kill(daemon, daemon->endpoints.items[i], &request, line, &status);
    for (size_t i = 0; i < args->operands.count; i++) {
        uint64_t unused;
        request.ticket = args->operands.items[i];
        if (!parse_number(request.ticket, &unused))
            send_kill(daemon, NULL, &request, line, &status);
    }
    request.ticket = NULL;
    request.numbers = numbers;
    request.number_count = number_count;
    if (number_count > 0)
        send_kill(daemon, NULL, &request, line, &status);
    return status;
}

/* An empty word, as from a shell variable that is not set, would select more than was meant. */
static exit_status check_selection(const session *daemon, const arguments *args, size_t numbers)
{
    bool has_empty = (args->tag && !*args->tag) || (args->client_name && !*args->client_name);
    for (size_t i = 0; i < args->operands.count; i++)
        has_empty |= !*args->operands.items[i];
    if (has_empty)
        return complain(EXIT_USAGE, "kill: a job, a tag or a client's name is empty");
    if (args->operands.count == 0 && !args->tag && !args->client_name)
        return complain(EXIT_USAGE, "kill needs a job's number or ticket, --tag or --client");
    if (numbers > 0 && daemon->endpoints.count > 1)
        return complain(EXIT_USAGE, "each daemon has its own job numbers: name one --endpoint");
    return EXIT_OK;
}

exit_status command_kill(session *daemon, const arguments *args)
{
    uint64_t *numbers = allocated(calloc(args->operands.count + 1, sizeof *numbers));
    size_t count = 0;
    for (size_t i = 0; i < args->operands.count; i++)
        count += parse_number(args->operands.items[i], &numbers[count]);
    exit_status status = check_selection(daemon, args, count);
    if (status == EXIT_OK) {
        json_t *line = json_outcome(PUZZLED_STATUS_OK, "");
        status = kill_all(daemon, args, numbers, count, line);
        json_int_t killed = json_integer_value(json_object_get(line, "count"));
        if (daemon->json)
            json_print(json_incref(line));
        else if (killed > 0)
            printf("killed %" JSON_INTEGER_FORMAT " job%s\n", killed, killed == 1 ? "" : "s");
        else if (status == EXIT_OK)
            complain(EXIT_NO, "no unfinished job matches");
        json_decref(line);
        status = worse(status, killed > 0 ? EXIT_OK : EXIT_NO);
    }
    free(numbers);
    return status;
}

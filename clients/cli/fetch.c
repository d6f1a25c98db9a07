/* fetch: the replies of stored jobs, by ticket or by tag. */
#include "commands.h"
#include "json.h"
#include "output_dir.h"
#include "pipeline.h"
#include "report.h"

#include <stdlib.h>

enum { PAGE = 10000 }; /* the most jobs in one listing */

typedef struct fetching {
    puzzled_client_request request;
    words tickets;
    size_t made;
} fetching;

static source_state next_ticket(void *state, job *next, size_t max_bytes)
{
    (void)max_bytes;
    fetching *self = state;
    if (self->made == self->tickets.count)
        return SOURCE_ENDED;
    next->request = self->request;
    next->request.ticket = self->tickets.items[self->made++];
    return SOURCE_READY;
}

static exit_status fetch(session *daemon, const arguments *args, words tickets)
{
    bool waits = args->given & (FLAG_WAIT | FLAG_FOLLOW);
    uint32_t wait_ms = args->timeout_ms ? args->timeout_ms : PUZZLED_CLIENT_WAIT_FOREVER;
    fetching self = {.request = {.struct_size = sizeof self.request,
                                 .kind = PUZZLED_CLIENT_FETCH,
                                 .wait_ms = waits ? wait_ms : 0,
                                 .want_best = args->given & FLAG_BEST},
                     .tickets = tickets};
    if (args->output_dir && output_dir_prepare(args->output_dir, &self.request, NULL, 0) != EXIT_OK)
        return EXIT_USAGE;
    return pipeline_run(daemon, &(source){next_ticket, &self, .count = tickets.count,
                                          .output_dir = args->output_dir,
                                          .shows_answers = args->given & FLAG_FOLLOW,
                                          .shows_log = args->given & FLAG_LOG});
}

/* Adds the tickets of a tag's finished or unfinished jobs at one daemon, as keys of `tickets`. */
static exit_status list_tickets(session *daemon, const char *endpoint, const char *tag,
                                bool finished, json_t *tickets)
{
    puzzled_client_request request = {.struct_size = sizeof request,
                                      .kind = PUZZLED_CLIENT_LIST_JOBS,
                                      .tag = tag,
                                      .limit = PAGE,
                                      .finished = finished};
    exit_status status = EXIT_OK;
    puzzled_client_reply *page = NULL;
    do {
        request.after_ticket = page ? page->tickets[page->ticket_count - 1] : NULL;
        puzzled_client_reply *next = session_call(daemon, endpoint, &request);
        puzzled_client_reply_destroy(page);
        page = next;
        for (size_t i = 0; i < page->ticket_count; i++)
            json_object_set_new_nocheck(tickets, page->tickets[i], json_null());
    } while (finished && page->ticket_count == PAGE);

    if (page->status != PUZZLED_STATUS_OK)
        status = report_failure(page->status, page->message, daemon->json);
    else if (*page->message) /* the daemon could not ask its store */
        status = complain(EXIT_TROUBLE, "%s", page->message);
    else if (page->ticket_count == PAGE)
        status = complain(EXIT_TROUBLE, "only the first %d unfinished jobs are fetched", PAGE);
    puzzled_client_reply_destroy(page);
    return status;
}

/* The unfinished jobs are listed first, so that none is missed for ending in between. They are
 * fetched last. An object keeps each ticket once, and in the order of its arrival. */
static exit_status fetch_tag(session *daemon, const arguments *args)
{
    json_t *all = allocated(json_object()), *unfinished = allocated(json_object());
    exit_status status = EXIT_OK;
    for (size_t i = 0; i < daemon->endpoints.count; i++) {
        const char *endpoint = daemon->endpoints.items[i];
        exit_status listed = list_tickets(daemon, endpoint, args->tag, false, unfinished);
        if (listed == EXIT_OK || json_object_size(unfinished) > 0)
            listed = worse(listed, list_tickets(daemon, endpoint, args->tag, true, all));
        status = worse(status, listed);
    }
    json_object_update_new(all, unfinished);

    words tickets = {.items = allocated(calloc(json_object_size(all) + 1, sizeof(char *)))};
    for (void *at = json_object_iter(all); at; at = json_object_iter_next(all, at))
        tickets.items[tickets.count++] = json_object_iter_key(at);
    if (tickets.count > 0)
        status = worse(status, fetch(daemon, args, tickets));
    else if (status == EXIT_OK)
        status = report_failure(PUZZLED_STATUS_UNKNOWN_TICKET, "no stored job has this tag",
                                daemon->json);
    free(tickets.items);
    json_decref(all);
    return status;
}

exit_status command_fetch(session *daemon, const arguments *args)
{
    if (args->timeout_ms && !(args->given & (FLAG_WAIT | FLAG_FOLLOW)))
        return complain(EXIT_USAGE, "--timeout bounds the time that fetch waits, and needs --wait");
    if (!args->tag == !args->operands.count)
        return complain(EXIT_USAGE, "fetch takes either tickets or --tag");
    /* As from a shell variable that is not set. It would select every job. */
    if (args->tag && !*args->tag)
        return complain(EXIT_USAGE, "--tag is empty");
    return args->tag ? fetch_tag(daemon, args) : fetch(daemon, args, args->operands);
}

/* reload and rollback. With several endpoints they ask each daemon in turn. */
#include "commands.h"
#include "json.h"
#include "plugins.h"
#include "report.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

typedef Puzzled__V1__ListPluginsReply listing;
typedef Puzzled__V1__UnusedFile unused_file;

static const unused_file *find_file(const listing *all, const char *name,
                                    Puzzled__V1__FileState state)
{
    for (size_t i = 0; i < all->n_unused_files; i++)
        if (all->unused_files[i]->state == state && strcmp(all->unused_files[i]->plugin, name) == 0)
            return all->unused_files[i];
    return NULL;
}

static void report_file(const unused_file *file, const char *verdict, puzzled_client_status status,
                        bool json)
{
    char *message;
    if (asprintf(&message, "%s %s: %s", file->file, verdict, file->reason) < 0)
        allocated(NULL);
    report_failure(status, message, json);
    free(message);
}

/* A deploy script wants to know whether the files that it has put there serve. */
static exit_status judge_files(const listing *all, const char *name, bool json)
{
    const unused_file *refused = find_file(all, name, PUZZLED__V1__FILE_STATE__FILE_STATE_REFUSED);
    const unused_file *loading = find_file(all, name, PUZZLED__V1__FILE_STATE__FILE_STATE_LOADING);
    if (refused) {
        report_file(refused, "is refused", PUZZLED_STATUS_PLUGIN_FAILED, json);
        return EXIT_NO;
    }
    if (loading) {
        report_file(loading, "does not serve yet", PUZZLED_STATUS_BUSY, json);
        return EXIT_TROUBLE;
    }
    return plugins_show_heading(all, name, json);
}

static exit_status ask(session *daemon, const char *endpoint, const puzzled_client_request *request)
{
    puzzled_client_reply *reply = session_call(daemon, endpoint, request);
    Puzzled__V1__ReloadReply *answer = reply_unpack(reply, &puzzled__v1__reload_reply__descriptor);
    exit_status status = EXIT_OK;
    if (!answer || !answer->listing)
        status = report_failure(reply->status, reply->message, daemon->json);
    else if (!request->plugin)
        plugins_print_listing(answer->listing, daemon->json);
    else if (request->kind == PUZZLED_CLIENT_RELOAD)
        status = judge_files(answer->listing, request->plugin, daemon->json);
    else
        status = plugins_show_heading(answer->listing, request->plugin, daemon->json);
    protobuf_c_message_free_unpacked((ProtobufCMessage *)answer, NULL);
    puzzled_client_reply_destroy(reply);
    return status;
}

static exit_status ask_each(session *daemon, puzzled_client_kind kind, const arguments *args)
{
    puzzled_client_request request = {.struct_size = sizeof request,
                                      .kind = kind,
                                      .plugin =
                                          args->operands.count ? args->operands.items[0] : NULL};
    exit_status worst = EXIT_OK;
    for (size_t i = 0; i < daemon->endpoints.count; i++) {
        if (daemon->endpoints.count > 1 && !daemon->json)
            console_line(stdout, "==> %s <==", daemon->endpoints.items[i]);
        exit_status status = ask(daemon, daemon->endpoints.items[i], &request);
        worst = MAX(worst, status);
    }
    return worst;
}

exit_status command_reload(session *daemon, const arguments *args)
{
    return ask_each(daemon, PUZZLED_CLIENT_RELOAD, args);
}

exit_status command_rollback(session *daemon, const arguments *args)
{
    return ask_each(daemon, PUZZLED_CLIENT_ROLLBACK, args);
}

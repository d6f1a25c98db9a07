#include "session.h"

#include "report.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static exit_status start_local(session *self, const arguments *args)
{
    unsigned clash = args->given & (FLAG_ENDPOINT | FLAG_KEY | FLAG_SERVER_KEY);
    if (clash)
        return complain(EXIT_USAGE, "--local starts its own daemon, so it takes no --%s",
                        flag_name(clash));
    /* A daemon would wait for a missing folder to appear. */
    for (size_t i = 0; i < args->plugin_dirs.count; i++) {
        const char *folder = args->plugin_dirs.items[i];
        struct stat info;
        int error = stat(folder, &info) != 0 ? errno : S_ISDIR(info.st_mode) ? 0 : ENOTDIR;
        if (error)
            return complain(EXIT_USAGE, "--plugins %s: %s", folder, strerror(error));
    }

    words flags = {.items = allocated(calloc(args->plugin_dirs.count + 1, 2 * sizeof(char *)))};
    flags.items[flags.count++] = "--log-level";
    flags.items[flags.count++] = "error";
    for (size_t i = 0; i < args->plugin_dirs.count; i++) {
        flags.items[flags.count++] = "--plugins";
        flags.items[flags.count++] = args->plugin_dirs.items[i];
    }
    exit_status status = private_daemon_start(&self->local, flags, STDERR_FILENO);
    free(flags.items);
    return status;
}

static size_t count_default_endpoints(void)
{
    size_t count = 0;
    for (const char *at = getenv("PUZZLED_ENDPOINT"); at && (at = strstr(at, "://")); at++)
        count++;
    return count > 0 ? count : 1;
}

exit_status session_open(session *self, const arguments *args)
{
    *self = (session){.json = args->given & FLAG_JSON};
    const char *local_endpoint = self->local.endpoint;
    puzzled_client_config config = {.struct_size = sizeof config,
                                    .endpoints = args->endpoints.items,
                                    .endpoint_count = args->endpoints.count,
                                    .key_file = args->key_file,
                                    .server_key_file = args->server_key_file,
                                    .window = (uint32_t)args->window};
    if (args->given & FLAG_LOCAL) {
        exit_status status = start_local(self, args);
        if (status != EXIT_OK)
            return status;
        config.endpoints = &local_endpoint;
        config.endpoint_count = 1;
    } else if (args->given & FLAG_PLUGINS) {
        return complain(EXIT_USAGE,
                        "--plugins needs --local: a running daemon has its own folders");
    }
    if (!args->key_file != !args->server_key_file)
        return complain(EXIT_USAGE, "authentication needs both --key and --server-key");

    char error[512];
    self->daemon_count = config.endpoint_count ? config.endpoint_count : count_default_endpoints();
    self->client = puzzled_client_new(&config, error, sizeof error);
    return self->client ? EXIT_OK : complain(EXIT_USAGE, "%s", error);
}

void session_close(session *self)
{
    puzzled_client_destroy(self->client);
    private_daemon_stop(&self->local);
}

static puzzled_client_reply *call(session *self, puzzled_client_kind kind)
{
    puzzled_client_request request = {.struct_size = sizeof request, .kind = kind};
    return allocated(puzzled_client_call(self->client, &request));
}

static void *unpack(const puzzled_client_reply *reply, const ProtobufCMessageDescriptor *type)
{
    if (reply->status != PUZZLED_STATUS_OK)
        return NULL;
    return allocated(
        protobuf_c_message_unpack(type, NULL, reply->size, (const uint8_t *)reply->data));
}

void *session_ask(session *self, puzzled_client_kind kind, const ProtobufCMessageDescriptor *type,
                  exit_status *status)
{
    puzzled_client_reply *reply = call(self, kind);
    void *message = unpack(reply, type);
    *status = message ? EXIT_OK : report_failure(reply->status, reply->message, self->json);
    puzzled_client_reply_destroy(reply);
    return message;
}

puzzled_client_reply *session_measure(session *self, capacity *room)
{
    puzzled_client_reply *reply = call(self, PUZZLED_CLIENT_PING);
    Puzzled__V1__PingReply *ping = unpack(reply, &puzzled__v1__ping_reply__descriptor);
    if (!ping)
        return reply;
    *room = (capacity){.request_bytes = INT32_MAX, .workers = self->daemon_count};
    if (ping->limits && ping->limits->max_workers > 0)
        room->workers *= ping->limits->max_workers;
    if (ping->limits && self->daemon_count == 1) /* another daemon may take more */
        room->request_bytes = ping->limits->max_request_bytes;
    puzzled__v1__ping_reply__free_unpacked(ping, NULL);
    puzzled_client_reply_destroy(reply);
    return NULL;
}

puzzled_client_request job_request(puzzled_client_kind kind, const arguments *args)
{
    return (puzzled_client_request){.struct_size = sizeof(puzzled_client_request),
                                    .kind = kind,
                                    .timeout_ms = args->timeout_ms,
                                    .plugin = args->operands.items[0],
                                    .options = args->options,
                                    .option_count = args->option_count,
                                    .format = args->format,
                                    .output_format = args->output_format,
                                    .answer_format = args->answer_format,
                                    .seed = args->seed};
}

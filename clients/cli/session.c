#include "session.h"

#include "report.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define SPACES " \t\r\n"

static exit_status start_local(session *self, const arguments *args)
{
    flag_set clash = args->given & (FLAG_ENDPOINT | FLAG_KEY | FLAG_SERVER_KEY | FLAG_DETACH);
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

/* As the library reads $PUZZLED_ENDPOINT. */
static void list_endpoints(session *self, const arguments *args)
{
    const char *variable = getenv("PUZZLED_ENDPOINT");
    char *rest = self->endpoint_list = allocated(strdup(variable ? variable : ""));
    words *list = &self->endpoints;
    list->items = allocated(calloc(args->endpoints.count + strlen(rest) + 1, sizeof(char *)));
    for (; list->count < args->endpoints.count; list->count++)
        list->items[list->count] = args->endpoints.items[list->count];
    if (args->given & FLAG_LOCAL)
        list->items[list->count++] = self->local.endpoint;
    for (rest = list->count ? NULL : rest; rest;) {
        char *start = strsep(&rest, ",");
        start += strspn(start, SPACES);
        for (char *end = strchr(start, '\0'); end > start && strchr(SPACES, end[-1]);)
            *--end = '\0';
        if (*start)
            list->items[list->count++] = start;
    }
    if (list->count == 0)
        list->items[list->count++] = PUZZLED_CLIENT_DEFAULT_ENDPOINT;
}

exit_status session_open(session *self, const arguments *args)
{
    *self = (session){.json = args->given & FLAG_JSON};
    if (args->given & FLAG_LOCAL) {
        exit_status status = start_local(self, args);
        if (status != EXIT_OK)
            return status;
    } else if (args->given & FLAG_PLUGINS) {
        return complain(EXIT_USAGE,
                        "--plugins needs --local: a running daemon has its own folders");
    }
    if (!args->key_file != !args->server_key_file)
        return complain(EXIT_USAGE, "authentication needs both --key and --server-key");

    list_endpoints(self, args);
    self->config =
        (puzzled_client_config){.struct_size = sizeof self->config,
                                .endpoints = self->endpoints.items,
                                .endpoint_count = self->endpoints.count,
                                .key_file = args->key_file,
                                .server_key_file = args->server_key_file,
                                .window = args->window ? (uint32_t)args->window : MOST_IN_FLIGHT};
    char error[512];
    self->client = puzzled_client_new(&self->config, error, sizeof error);
    return self->client ? EXIT_OK : complain(EXIT_USAGE, "%s", error);
}

void session_close(session *self)
{
    puzzled_client_destroy(self->client);
    private_daemon_stop(&self->local);
    puzzled__v1__ping_reply__free_unpacked(self->ping, NULL);
    puzzled__v1__list_plugins_reply__free_unpacked(self->plugins, NULL);
    free(self->endpoints.items);
    free(self->endpoint_list);
}

puzzled_client_reply *session_call(session *self, const char *endpoint,
                                   const puzzled_client_request *request)
{
    if (!endpoint || self->endpoints.count == 1)
        return allocated(puzzled_client_call(self->client, request));
    puzzled_client_config config = self->config;
    config.endpoints = &endpoint;
    config.endpoint_count = 1;
    char error[512];
    puzzled_client *client = puzzled_client_new(&config, error, sizeof error);
    if (!client)
        exit((int)complain(EXIT_TROUBLE, "%s", error));
    puzzled_client_reply *reply = allocated(puzzled_client_call(client, request));
    puzzled_client_destroy(client);
    return reply;
}

static puzzled_client_reply *call(session *self, puzzled_client_kind kind)
{
    puzzled_client_request request = {.struct_size = sizeof request, .kind = kind};
    return session_call(self, NULL, &request);
}

/* The library has decoded it once already, so only a reply of another type could be malformed. */
void *reply_unpack(const puzzled_client_reply *reply, const ProtobufCMessageDescriptor *type)
{
    if (reply->status != PUZZLED_STATUS_OK)
        return NULL;
    size_t size = strcmp(reply->format, type->name) == 0 ? reply->size : 0;
    return allocated(protobuf_c_message_unpack(type, NULL, size, (const uint8_t *)reply->data));
}

void *session_ask(session *self, puzzled_client_kind kind, const ProtobufCMessageDescriptor *type,
                  exit_status *status)
{
    puzzled_client_reply *reply = call(self, kind);
    void *message = reply_unpack(reply, type);
    *status = message ? EXIT_OK : report_failure(reply->status, reply->message, self->json);
    puzzled_client_reply_destroy(reply);
    return message;
}

puzzled_client_reply *session_measure(session *self)
{
    if (self->ping)
        return NULL;
    puzzled_client_reply *reply = call(self, PUZZLED_CLIENT_PING);
    self->ping = reply_unpack(reply, &puzzled__v1__ping_reply__descriptor);
    if (!self->ping)
        return reply;
    self->request_bytes = INT32_MAX;
    if (self->ping->limits && self->endpoints.count == 1) /* another daemon may take more */
        self->request_bytes = MAX(1, MIN(self->ping->limits->max_request_bytes, INT32_MAX));
    puzzled_client_reply_destroy(reply);
    return NULL;
}

exit_status session_require(session *self)
{
    puzzled_client_reply *failure = session_measure(self);
    exit_status status =
        failure ? report_failure(failure->status, failure->message, self->json) : EXIT_OK;
    puzzled_client_reply_destroy(failure);
    return status;
}

const Puzzled__V1__PluginInfo *session_plugin(session *self, const char *name)
{
    if (!self->has_asked_for_plugins) {
        puzzled_client_reply *reply = call(self, PUZZLED_CLIENT_LIST_PLUGINS);
        self->plugins = reply_unpack(reply, &puzzled__v1__list_plugins_reply__descriptor);
        self->has_asked_for_plugins = true;
        puzzled_client_reply_destroy(reply);
    }
    size_t count = self->plugins ? self->plugins->n_plugins : 0;
    for (size_t tried = 0; tried < count; tried++) {
        const Puzzled__V1__PluginInfo *next = self->plugins->plugins[self->last_plugin];
        if (strcmp(next->name, name) == 0)
            return next;
        self->last_plugin = (self->last_plugin + 1) % count;
    }
    return NULL;
}

size_t session_workers(session *self, const char *plugin)
{
    const Puzzled__V1__Limits *limits = self->ping->limits;
    const Puzzled__V1__PluginInfo *own = plugin ? session_plugin(self, plugin) : NULL;
    size_t workers = own && own->settings ? own->settings->workers
                     : limits             ? limits->max_workers
                                          : 1;
    if (limits && limits->cores > 0)
        workers = MIN(workers, limits->cores);
    return MIN(MAX(workers, 1) * self->endpoints.count, MOST_IN_FLIGHT);
}

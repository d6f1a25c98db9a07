/* A client for the daemons that the command line names, or for a private one. */
#pragma once

#include "private_daemon.h"
#include "puzzled/v1/puzzled.pb-c.h"

enum { MOST_IN_FLIGHT = 4096 };

typedef struct session {
    puzzled_client *client;
    puzzled_client_config config;
    private_daemon local;
    bool json;
    words endpoints;
    char *endpoint_list; /* what they point into, if they are from the environment */

    /* From session_measure. */
    size_t request_bytes;
    Puzzled__V1__PingReply *ping;
    Puzzled__V1__ListPluginsReply *plugins; /* once they are needed */
    size_t last_plugin;                     /* where the latest was found */
    bool has_asked_for_plugins;
} session;

/* Complains if it fails. Call session_close either way. */
exit_status session_open(session *self, const arguments *args);
void session_close(session *self);

/* Makes a call that is not a job, and returns the message of that type in its reply, to be freed
 * with protobuf_c_message_free_unpacked. Or reports the failure, sets *status and returns NULL. */
void *session_ask(session *self, puzzled_client_kind kind, const ProtobufCMessageDescriptor *type,
                  exit_status *status);

/* Calls the daemon at one of the session's endpoints, or for NULL the one that the client chooses.
 */
puzzled_client_reply *session_call(session *self, const char *endpoint,
                                   const puzzled_client_request *request);

/* The message in a reply that is OK, to be freed like that of session_ask. Otherwise NULL. */
void *reply_unpack(const puzzled_client_reply *reply, const ProtobufCMessageDescriptor *type);

/* Pings, to learn the limits. Returns NULL, or else the reply that says why that has failed. */
puzzled_client_reply *session_measure(session *self);

/* The same, but it reports a failure itself. */
exit_status session_require(session *self);

/* A plugin as a daemon listed it when it was first asked, or NULL. */
const Puzzled__V1__PluginInfo *session_plugin(session *self, const char *name);

/* After session_measure: how many of a plugin's jobs all daemons together run at once. The plugin
 * may be NULL. */
size_t session_workers(session *self, const char *plugin);

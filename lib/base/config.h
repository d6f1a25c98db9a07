/* The daemon's settings. They do not change while it runs. */
#pragma once

#include "base/clock.h"
#include "base/log.h"
#include "base/plugin_limits.h"
#include "base/string_list.h"

#include <string.h>
#include <sys/types.h>

typedef struct store_config {
    char *url;      /* of PostgreSQL; NULL for SQLite in the state folder, if there is one */
    char *password; /* from $PGPASSWORD, or NULL */
    uint64_t max_bytes;
    nanos keep, lease;
} store_config;

typedef struct config {
    string_list binds, connects;
    mode_t ipc_mode;
    char *key_file, *authorized_keys; /* both or neither */
    string_list admins;               /* names of keys */
    bool insecure;
    char *metrics_address; /* or NULL */
    char *state_dir;       /* absolute, and it exists; or NULL */
    log_level log_level;
    log_format log_format;

    string_list plugin_folders; /* absolute, in order of rank */
    string_list unconfined;
    char *worker_program, *monitor_program, *program_adapter;
    plugin_limits limits; /* for a plugin that sets none */
    uint64_t cores;       /* 0 if only each plugin's workers bound the jobs */
    uint64_t max_paused;

    uint64_t max_request, max_answer, max_queue;
    nanos client_stall, worker_idle, grace;
    store_config store;
} config;

/* Past this size libzmq drops the connection without a word, so it lies well above max_request,
 * which earns a reply. */
static inline uint64_t config_max_frame(const config *self)
{
    return 2 * self->max_request + (64 << 20);
}

/* The memory that one unfinished message may take: the largest frame, and room for its envelope. */
static inline uint64_t config_max_message(const config *self)
{
    return config_max_frame(self) + (16 << 20);
}

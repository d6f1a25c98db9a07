/* What a daemon has said about itself on one connection. */
#pragma once

#include "puzzled/v1/puzzled.pb-c.h"

#include <stdbool.h>

/* Sets of features are these joined with |. */
enum {
    FEATURE_PRIORITY = 1 << 0,
    FEATURE_RUN_TIMEOUT = 1 << 1,
    FEATURE_TAG = 1 << 2,
    FEATURE_JOBS = 1 << 3,
    FEATURE_BATCH = 1 << 4,
    FEATURE_DETACH = 1 << 5,
};

enum { STORE_ID_SIZE = 128 };

typedef struct daemon_info {
    char version[32];
    unsigned features;
    bool has_plugin_settings; /* so that a plugin may have timeouts of its own */
    char store_id[STORE_ID_SIZE];
    uint64_t max_request_bytes;
    uint64_t max_queue_bytes;
    uint32_t max_batch_items;
    uint32_t default_timeout_ms;
    uint32_t max_timeout_ms;
} daemon_info;

/* The reply must have limits. */
daemon_info daemon_info_of(const Puzzled__V1__PingReply *ping);

/* The name in puzzled.proto of the first feature in a set. */
const char *feature_name(unsigned features);

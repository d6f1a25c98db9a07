/* What a daemon has said about itself on one connection. */
#pragma once

#include "puzzled/v1/puzzled.pb-c.h"

enum { STORE_ID_SIZE = 128 };

typedef struct daemon_info {
    char store_id[STORE_ID_SIZE];
    uint64_t max_request_bytes;
    uint64_t max_queue_bytes;
    uint32_t max_batch_items;
    uint32_t default_timeout_ms;
    uint32_t max_timeout_ms;
} daemon_info;

/* The reply must have limits. */
daemon_info daemon_info_of(const Puzzled__V1__PingReply *ping);

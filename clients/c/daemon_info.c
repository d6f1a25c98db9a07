#include "daemon_info.h"

#include <stdio.h>

daemon_info daemon_info_of(const Puzzled__V1__PingReply *ping)
{
    daemon_info self = {.max_request_bytes = ping->limits->max_request_bytes,
                        .max_queue_bytes = ping->limits->max_queue_bytes,
                        .max_batch_items = ping->limits->max_batch_items,
                        .default_timeout_ms = ping->limits->default_timeout_ms,
                        .max_timeout_ms = ping->limits->max_timeout_ms};
    snprintf(self.store_id, sizeof self.store_id, "%s", ping->store_id);
    return self;
}

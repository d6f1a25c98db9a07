#include "daemon_info.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

/* In the order of their bits. */
static const char *const names[] = {"priority", "run_timeout", "tag", "jobs", "batch", "detach"};

const char *feature_name(unsigned features)
{
    return names[ffs((int)features) - 1];
}

daemon_info daemon_info_of(const Puzzled__V1__PingReply *ping)
{
    daemon_info self = {.has_plugin_settings = ping->n_features > 0,
                        .max_request_bytes = ping->limits->max_request_bytes,
                        .max_queue_bytes = ping->limits->max_queue_bytes,
                        .max_batch_items = ping->limits->max_batch_items,
                        .default_timeout_ms = ping->limits->default_timeout_ms,
                        .max_timeout_ms = ping->limits->max_timeout_ms};
    snprintf(self.version, sizeof self.version, "%s", ping->version);
    snprintf(self.store_id, sizeof self.store_id, "%s", ping->store_id);
    for (size_t i = 0; i < ping->n_features; i++)
        for (size_t bit = 0; bit < sizeof names / sizeof *names; bit++)
            if (strcmp(ping->features[i], names[bit]) == 0)
                self.features |= 1U << bit;
    return self;
}

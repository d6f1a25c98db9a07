/* A puzzled_client_config, checked, copied and with its defaults filled in. */
#pragma once

#include "keys.h"
#include "millis.h"

enum { MAX_BATCH_ITEMS = 512 };

typedef struct settings {
    char *endpoints; /* an argz vector */
    size_t endpoints_size;
    keys keys;
    uint32_t window;
    uint32_t max_batch;
    uint32_t attempts;
    millis grace;
    millis connect_wait;
} settings;

/* `config` may be NULL. Call settings_close even if this fails. */
bool settings_read(settings *self, const puzzled_client_config *config, failure *why);
void settings_close(settings *self);

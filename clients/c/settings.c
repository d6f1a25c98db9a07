#include "settings.h"

#include "sized.h"

#include <argz.h>
#include <stdlib.h>
#include <sys/param.h>

#define SEPARATORS ", \t\r\n"

enum {
    DEFAULT_WINDOW = 256,
    MAX_WINDOW = 1 << 20,
    BATCHES_IN_WINDOW = 4, /* so that the client, the daemon and its workers all have work */
    DEFAULT_ATTEMPTS = 10,
    DEFAULT_GRACE_MS = 2000,
    DEFAULT_CONNECT_MS = 1000,
};

static uint32_t or_default(uint32_t value, uint32_t default_value)
{
    return value ? value : default_value;
}

static bool add_default_endpoints(settings *self)
{
    const char *list = secure_getenv("PUZZLED_ENDPOINT");
    if (!list || list[strspn(list, SEPARATORS)] == '\0')
        list = PUZZLED_CLIENT_DEFAULT_ENDPOINT;
    while (*(list += strspn(list, SEPARATORS))) {
        size_t length = strcspn(list, ",");
        while (strchr(SEPARATORS, list[length - 1]))
            length--;
        if (argz_append(&self->endpoints, &self->endpoints_size, list, length + 1) != 0)
            return false;
        self->endpoints[self->endpoints_size - 1] = '\0';
        list += length;
    }
    return true;
}

static bool add_endpoints(settings *self, const puzzled_client_config *config)
{
    if (config->endpoint_count == 0)
        return add_default_endpoints(self);
    for (size_t i = 0; i < config->endpoint_count; i++)
        if (argz_add(&self->endpoints, &self->endpoints_size, config->endpoints[i]) != 0)
            return false;
    return true;
}

bool settings_read(settings *self, const puzzled_client_config *config, failure *why)
{
    puzzled_client_config given = {0};
    if (config && !sized_copy(&given, sizeof given, config, why))
        return false;
    for (size_t i = 0; i < given.endpoint_count; i++)
        if (!given.endpoints || !given.endpoints[i])
            return fail(why, PUZZLED_STATUS_BAD_REQUEST, "an endpoint is NULL");
    if (given.window > MAX_WINDOW)
        return fail(why, PUZZLED_STATUS_BAD_REQUEST, "the window may be at most %d", MAX_WINDOW);

    self->window = or_default(given.window, DEFAULT_WINDOW);
    size_t max_batch = given.max_batch ? given.max_batch : self->window / BATCHES_IN_WINDOW;
    self->max_batch = (uint32_t)MIN(max_batch, MAX_BATCH_ITEMS);
    self->attempts = or_default(given.attempts, DEFAULT_ATTEMPTS);
    self->grace = or_default(given.grace_ms, DEFAULT_GRACE_MS);
    self->connect_wait = or_default(given.connect_timeout_ms, DEFAULT_CONNECT_MS);
    if (!add_endpoints(self, &given))
        return fail(why, PUZZLED_STATUS_OUT_OF_MEMORY, "out of memory");
    return keys_load(&self->keys, given.key_file, given.server_key_file, why);
}

void settings_close(settings *self)
{
    free(self->endpoints);
    explicit_bzero(self, sizeof *self);
}

#include "store/round.h"

#include "base/alloc.h"

#include <sys/param.h>

/* A lane's name has its priority's number on the wire, which never changes. */
void lane_name_join(lane_name *self, const char *plugin, job_priority priority, const char *account,
                    size_t account_length)
{
    char *at = mempcpy(self->chars, plugin, strnlen(plugin, NAME_MAX_LENGTH));
    at = stpcpy(at, (char[]){' ', (char)('0' + priority_to_wire(priority)), ' ', '\0'});
    *(char *)mempcpy(at, account, MIN(account_length, ACCOUNT_NAME_SIZE - 1)) = '\0';
}

bool lane_name_split(const char *name, lane_parts *parts)
{
    size_t length = strcspn(name, " ");
    const char *rest = name + length;
    if (length > NAME_MAX_LENGTH || !rest[0] || !rest[1] || rest[2] != ' ')
        return false;
    *(char *)mempcpy(parts->plugin, name, length) = '\0';
    parts->account = rest + 3;
    return priority_from_wire((Puzzled__V1__Priority)(rest[1] - '0'), &parts->priority);
}

outcome *outcome_new(const ticket *of, const wire_reply *reply)
{
    size_t size = reply ? puzzled__v1__reply__get_packed_size(reply) : 0;
    outcome *self = size <= STORE_MAX_VALUE ? malloc(sizeof *self + size) : NULL;
    wire_reply apology;
    if (!self && reply) {
        apology = size > STORE_MAX_VALUE
                      ? reply_saying(STATUS(TOO_LARGE), "a stored answer may have 500 MiB")
                      : reply_saying(STATUS(INTERNAL), "the daemon had no memory for the answer");
        reply = &apology;
        size = puzzled__v1__reply__get_packed_size(reply);
    }
    if (!self)
        self = must(malloc(sizeof *self + size));
    *self = (outcome){.ticket = *of, .reply_size = size};
    if (reply)
        puzzled__v1__reply__pack(reply, self->reply);
    return self;
}

void name_list_add(name_list *self, const char *name)
{
    size_t size = strlen(name) + 1;
    name_entry *added = must(malloc(sizeof *added + size));
    memcpy(added->name, name, size);
    STAILQ_INSERT_TAIL(self, added, next);
}

void row_list_add(row_list *self, int64_t row)
{
    if (self->count == self->capacity) {
        self->capacity = 2 * self->capacity + 64;
        self->rows = must(reallocarray(self->rows, self->capacity, sizeof *self->rows));
    }
    self->rows[self->count++] = row;
}

store_round *round_new(void)
{
    store_round *self = must(calloc(1, sizeof *self));
    for (call_kind kind = 0; kind < CALL_KINDS; kind++)
        TAILQ_INIT(&self->calls[kind]);
    STAILQ_INIT(&self->outcomes);
    STAILQ_INIT(&self->claims);
    STAILQ_INIT(&self->reports);
    STAILQ_INIT(&self->plugins);
    STAILQ_INIT(&self->waiting_lanes);
    return self;
}

void round_destroy(store_round *self)
{
    claim *each;
    STAILQ_FOREACH (each, &self->claims, next)
        FREE_ALL(&each->jobs);
    FREE_ALL(&self->claims);
    FREE_ALL(&self->outcomes);
    FREE_ALL(&self->reports);
    FREE_ALL(&self->plugins);
    FREE_ALL(&self->waiting_lanes);
    free(self->ended.rows);
    free(self);
}

const char *append_text(char **at, const char *text)
{
    return (const char *)append_bytes(at, text, strlen(text) + 1).data;
}

wire_bytes append_bytes(char **at, const void *data, size_t size)
{
    wire_bytes copy = {memcpy(*at, data, size), size};
    *at += size;
    return copy;
}

#include "store/round.h"

#include "base/alloc.h"

#include <math.h>

/* A lane's name has its priority's number on the wire, which never changes. */
void lane_name_join(lane_name *self, const char *plugin, job_priority priority, const char *account)
{
    char *at = mempcpy(self->chars, plugin, strnlen(plugin, NAME_MAX_LENGTH));
    at = stpcpy(at, (char[]){' ', (char)('0' + priority_to_wire(priority)), ' ', '\0'});
    *(char *)mempcpy(at, account, strnlen(account, ACCOUNT_NAME_SIZE - 1)) = '\0';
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

job_costs costs_in(const wire_reply *reply)
{
    if (reply->body_case != BODY(RESULT))
        return (job_costs){(int64_t)reply->solve_us / 1000, (int64_t)reply->cpu_us,
                           (int64_t)reply->peak_memory_bytes};
    const Puzzled__V1__Result *result = reply->result;
    return (job_costs){(int64_t)result->solve_us / 1000, (int64_t)result->cpu_us,
                       (int64_t)result->peak_memory_bytes};
}

void saved_work_release(saved_work *self)
{
    blob_let_go(self->bytes);
    free(self->plugin_version);
    *self = (saved_work){0};
}

Puzzled__V1__Result *saved_answer_unpack(const saved_work *self)
{
    return self->bytes ? puzzled__v1__result__unpack(NULL, self->bytes->size,
                                                     (const uint8_t *)self->bytes->bytes)
                       : NULL;
}

void pieces_clear(pieces *all)
{
    const piece *each;
    STAILQ_FOREACH (each, all, next)
        blob_let_go(each->whole);
    FREE_ALL(all);
}

void fetch_call_clear(fetch_call *self)
{
    FREE_ALL(&self->call.rows);
    free(self->reply);
    self->reply = NULL;
    self->reply_size = 0;
    saved_work_release(&self->answer);
    saved_work_release(&self->log);
}

outcome *outcome_of_reply(const tenure *of, const wire_reply *reply)
{
    size_t size = puzzled__v1__reply__get_packed_size(reply);
    outcome *self = size <= STORE_MAX_VALUE ? malloc(sizeof *self + size) : NULL;
    wire_reply apology;
    if (!self) {
        apology = size > STORE_MAX_VALUE
                      ? reply_saying(STATUS(TOO_LARGE), "a stored answer may have 500 MiB")
                      : reply_saying(STATUS(INTERNAL), "the daemon had no memory for the answer");
        reply = &apology;
        size = puzzled__v1__reply__get_packed_size(reply);
        self = must(malloc(sizeof *self + size));
    }
    const Puzzled__V1__Result *result = reply->body_case == BODY(RESULT) ? reply->result : NULL;
    *self = (outcome){
        .tenure = *of,
        .pieces = STAILQ_HEAD_INITIALIZER(self->pieces),
        .costs = costs_in(reply),
        .status = reply->status,
        .objective = result && result->objective_value_case ? result->objective : NAN,
        .size = size,
    };
    puzzled__v1__reply__pack(reply, self->bytes);
    return self;
}

outcome *outcome_of_return(const tenure *of, job_costs costs, int64_t timeout_ms, const char *loss)
{
    size_t size = loss ? strlen(loss) + 1 : 0;
    outcome *self = must(malloc(sizeof *self + size));
    *self = (outcome){.tenure = *of,
                      .kind = loss ? OUTCOME_LOSS : OUTCOME_GIVEN_BACK,
                      .pieces = STAILQ_HEAD_INITIALIZER(self->pieces),
                      .costs = costs,
                      .timeout_ms = timeout_ms,
                      .size = size};
    if (loss)
        memcpy(self->bytes, loss, size);
    return self;
}

void outcome_destroy(outcome *self)
{
    pieces_clear(&self->pieces);
    free(self);
}

void outcomes_clear(outcomes *all)
{
    outcome *each;
    STAILQ_FOREACH (each, all, next)
        pieces_clear(&each->pieces);
    FREE_ALL(all);
}

size_t outcome_weight(const outcome *self)
{
    size_t weight = self->size;
    const piece *each;
    STAILQ_FOREACH (each, &self->pieces, next)
        weight += each->data.size;
    return weight;
}

void claim_clear(claim *self)
{
    claimed_job *each;
    STAILQ_FOREACH (each, &self->jobs, next)
        for (saved_part part = 0; each->has_saved && part < SAVED_PARTS; part++)
            saved_work_release(&each->saved[part]);
    FREE_ALL(&self->jobs);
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
    STAILQ_INIT(&self->pieces);
    STAILQ_INIT(&self->waiting_lanes);
    return self;
}

void round_destroy(store_round *self)
{
    claim *each;
    STAILQ_FOREACH (each, &self->claims, next)
        claim_clear(each);
    FREE_ALL(&self->claims);
    outcomes_clear(&self->outcomes);
    FREE_ALL(&self->reports);
    pieces_clear(&self->pieces);
    FREE_ALL(&self->waiting_lanes);
    free(self->changed.rows);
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

/* What the client library makes of a daemon's frame. Any bytes are safe to decode, and a job's
 * reply that protobuf-c can read comes out as protobuf-c has it. */
#include "reply.h"
#include "require.h"

#include <math.h>

static bool same(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

static bool same_number(double ours, bool is_given, double theirs)
{
    return is_given && !isnan(theirs) ? ours == theirs : isnan(ours);
}

static void compare_results(const puzzled_client_reply *ours, const Puzzled__V1__Result *theirs)
{
    REQUIRE(ours->size == theirs->data.len && ours->data[ours->size] == '\0');
    REQUIRE(ours->size == 0 || memcmp(ours->data, theirs->data.data, ours->size) == 0);
    REQUIRE(same(ours->format, theirs->format) &&
            same(ours->plugin_version, theirs->plugin_version));
    REQUIRE(ours->steps == theirs->steps);
    REQUIRE(ours->optimal == theirs->optimal && ours->binary == theirs->binary &&
            ours->stopped_early == theirs->stopped_early);
    REQUIRE((unsigned)ours->stop_reason == (theirs->stop_reason & INT32_MAX));
    REQUIRE(same_number(ours->objective, theirs->objective_value_case, theirs->objective));
    REQUIRE(same_number(ours->bound, theirs->bound_value_case, theirs->bound));
    REQUIRE((unsigned)ours->sense == (theirs->sense & INT32_MAX));
    REQUIRE(ours->detail_count == theirs->n_details && ours->warning_count == theirs->n_warnings);
    for (size_t i = 0; i < ours->detail_count; i++)
        REQUIRE(same(ours->details[i].key, theirs->details[i]->key) &&
                same(ours->details[i].value, theirs->details[i]->value));
    for (size_t i = 0; i < ours->warning_count; i++)
        REQUIRE(same(ours->warnings[i], theirs->warnings[i]));
}

static puzzled_client_reply *decode(const uint8_t *data, size_t size)
{
    reply_head head;
    return reply_peek(&head, (wire_bytes){data, size}) ? reply_decode(&head) : NULL;
}

/* It is packed again first, as a daemon would: two decoders may differ on a field that is repeated.
 */
static void compare(const Puzzled__V1__Reply *theirs)
{
    uint8_t *packed = malloc(puzzled__v1__reply__get_packed_size(theirs) + 1);
    puzzled_client_reply *ours = decode(packed, puzzled__v1__reply__pack(theirs, packed));
    free(packed);
    if (!ours)
        return; /* protobuf-c lets some malformed keys pass as unknown fields */
    REQUIRE((unsigned)ours->status == (theirs->status & INT32_MAX));
    REQUIRE(same(ours->message, theirs->message) && same(ours->ticket, theirs->ticket));
    REQUIRE(ours->line == (theirs->location ? theirs->location->line : 0));
    REQUIRE(ours->column == (theirs->location ? theirs->location->column : 0));
    REQUIRE(same(ours->plugin, theirs->plugin) && same(ours->tag, theirs->tag) &&
            same(ours->puzzle_name, theirs->puzzle_name));
    REQUIRE(ours->log_end == theirs->log_end && ours->log_size == theirs->log.len);
    REQUIRE(ours->log_size == 0 || memcmp(ours->log, theirs->log.data, ours->log_size) == 0);
    REQUIRE(!ours->best == !theirs->best);
    if (ours->best && theirs->best)
        compare_results(ours->best, theirs->best);
    Puzzled__V1__Result result = PUZZLED__V1__RESULT__INIT;
    if (theirs->body_case == PUZZLED__V1__REPLY__BODY_RESULT) {
        result = *theirs->result;
        compare_results(ours, &result);
    }
    REQUIRE(ours->queue_us == (theirs->queue_us ? theirs->queue_us : result.queue_us));
    REQUIRE(ours->solve_us == (theirs->solve_us ? theirs->solve_us : result.solve_us));
    REQUIRE(ours->cpu_us == (theirs->cpu_us ? theirs->cpu_us : result.cpu_us));
    REQUIRE(ours->peak_memory_bytes ==
            (theirs->peak_memory_bytes ? theirs->peak_memory_bytes : result.peak_memory_bytes));
    puzzled_client_reply_destroy(ours);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    puzzled_client_reply_destroy(decode(data, size));
    Puzzled__V1__Reply *theirs = puzzled__v1__reply__unpack(NULL, size, data);
    if (theirs)
        compare(theirs);
    puzzled__v1__reply__free_unpacked(theirs, NULL);
    return 0;
}

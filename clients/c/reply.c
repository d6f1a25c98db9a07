/* The replies to jobs are read field by field, which takes 57 ns for a small one where protobuf-c
 * takes 300, or a fifth of a batched job's whole time. tests/fuzz/reply.c holds the two equal. */
#include "reply.h"

#include "call_body.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The fields of puzzled.proto. A BatchItem has those of a Reply under the same numbers. */
enum {
    REPLY_ID = 1,
    REPLY_STATUS = 2,
    REPLY_MESSAGE = 3,
    REPLY_LOCATION = 4,
    REPLY_RESULT = 5,
    REPLY_LAST_BODY = 15,
    REPLY_TICKET = 20,
    REPLY_QUEUE_US = 21,
    REPLY_SOLVE_US = 22,
    REPLY_CPU_US = 23,
    REPLY_PEAK_MEMORY = 24,
    REPLY_BEST = 25,
    REPLY_LOG = 26,
    REPLY_LOG_END = 27,
    REPLY_PLUGIN = 28,
    REPLY_TAG = 29,
    REPLY_PUZZLE_NAME = 30,
    ITEM_SEND_ALONE = 6,

    LOCATION_INPUT = 1,
    LOCATION_LINE = 2,
    LOCATION_COLUMN = 3,

    RESULT_DATA = 1,
    RESULT_FORMAT = 2,
    RESULT_STEPS = 3,
    RESULT_OPTIMAL = 4,
    RESULT_STOPPED_EARLY = 5,
    RESULT_DETAIL = 6,
    RESULT_WARNING = 7,
    RESULT_PLUGIN_VERSION = 8,
    RESULT_QUEUE_US = 9,
    RESULT_SOLVE_US = 10,
    RESULT_BINARY = 11,
    RESULT_STOP_REASON = 12,
    RESULT_OBJECTIVE = 13,
    RESULT_BOUND = 14,
    RESULT_SENSE = 15,
    RESULT_CPU_US = 16,
    RESULT_PEAK_MEMORY = 17,

    ENTRY_KEY = 1,
    ENTRY_VALUE = 2,
};

enum {
    FEW_DETAILS = 4,     /* these need no allocation of their own */
    MAX_ENTRIES = 65536, /* of details or warnings; a daemon sends far fewer */
};

/* A reply, with the memory that it points to. */
typedef struct owned_reply {
    puzzled_client_reply reply;
    call_body *call;
    puzzled_client_pair *more_details; /* all of them, if they are more than a few */
    puzzled_client_pair few_details[FEW_DETAILS];
    const uint8_t *original; /* of `copy`, while it is being decoded */
    char copy[];
} owned_reply;

static owned_reply *owned_reply_new(wire_bytes message)
{
    static const puzzled_client_reply blank = {
        .message = "",
        .data = "",
        .format = "",
        .plugin_version = "",
        .ticket = "",
        .objective = NAN,
        .bound = NAN,
        .log = "",
        .plugin = "",
        .tag = "",
        .puzzle_name = "",
    };
    owned_reply *self = malloc(sizeof *self + message.size + 1);
    if (!self)
        return NULL;
    self->reply = blank;
    self->reply.details = self->few_details;
    self->call = NULL;
    self->more_details = NULL;
    self->original = message.data;
    if (message.size > 0)
        memcpy(self->copy, message.data, message.size);
    return self;
}

/* A field of the original, as a C string in the copy. Its NUL takes the place of the next field's
 * key, which is read from the original. */
static const char *string_of(owned_reply *self, wire_bytes bytes)
{
    if (bytes.size == 0)
        return "";
    char *string = self->copy + (bytes.data - self->original);
    string[bytes.size] = '\0';
    return string;
}

/* Makes room for one more entry in an array that doubles whenever its count is a power of two. */
static void *grown(void *array, size_t count, size_t entry_size)
{
    if (count >= MAX_ENTRIES)
        return NULL;
    return count & (count - 1) ? array : reallocarray(array, count ? 2 * count : 1, entry_size);
}

static puzzled_client_pair *add_detail(owned_reply *self)
{
    size_t count = self->reply.detail_count++;
    if (count < FEW_DETAILS)
        return &self->few_details[count];
    puzzled_client_pair *details = grown(self->more_details, count, sizeof *details);
    if (!details)
        return NULL;
    if (count == FEW_DETAILS)
        memcpy(details, self->few_details, sizeof self->few_details);
    self->reply.details = self->more_details = details;
    return &details[count];
}

bool reply_add_warning(puzzled_client_reply *reply, const char *warning)
{
    const char **warnings = grown((void *)reply->warnings, reply->warning_count, sizeof *warnings);
    if (!warnings)
        return false;
    warnings[reply->warning_count++] = warning;
    reply->warnings = warnings;
    return true;
}

static bool read_detail(owned_reply *self, wire_bytes entry)
{
    puzzled_client_pair *detail = add_detail(self);
    if (!detail)
        return false;
    *detail = (puzzled_client_pair){"", ""};
    for (wire_field field; entry.size > 0;) {
        if (!wire_field_next(&entry, &field))
            return false;
        if (field.number == ENTRY_KEY)
            detail->key = string_of(self, field.content);
        else if (field.number == ENTRY_VALUE)
            detail->value = string_of(self, field.content);
    }
    return true;
}

static bool take_result_field(owned_reply *self, const wire_field *field)
{
    puzzled_client_reply *reply = &self->reply;
    switch (field->number) {
    case RESULT_DETAIL:
        return read_detail(self, field->content);
    case RESULT_WARNING:
        return reply_add_warning(reply, string_of(self, field->content));
    case RESULT_DATA:
        reply->data = string_of(self, field->content);
        reply->size = field->content.size;
        break;
    case RESULT_FORMAT:
        reply->format = string_of(self, field->content);
        break;
    case RESULT_PLUGIN_VERSION:
        reply->plugin_version = string_of(self, field->content);
        break;
    case RESULT_STEPS:
        reply->steps = field->value;
        break;
    case RESULT_OPTIMAL:
        reply->optimal = field->value;
        break;
    case RESULT_STOPPED_EARLY:
        reply->stopped_early = field->value;
        break;
    case RESULT_QUEUE_US:
        reply->queue_us = field->value;
        break;
    case RESULT_SOLVE_US:
        reply->solve_us = field->value;
        break;
    case RESULT_BINARY:
        reply->binary = field->value;
        break;
    case RESULT_STOP_REASON:
        reply->stop_reason = (puzzled_client_stop_reason)(field->value & INT32_MAX);
        break;
    case RESULT_OBJECTIVE:
        reply->objective = field->real;
        break;
    case RESULT_BOUND:
        reply->bound = field->real;
        break;
    case RESULT_SENSE:
        reply->sense = (puzzled_client_sense)(field->value & INT32_MAX);
        break;
    case RESULT_CPU_US:
        reply->cpu_us = field->value;
        break;
    case RESULT_PEAK_MEMORY:
        reply->peak_memory_bytes = field->value;
        break;
    default:
        break;
    }
    return true;
}

static bool read_result(owned_reply *self, wire_bytes result)
{
    for (wire_field field; result.size > 0;)
        if (!wire_field_next(&result, &field) || !take_result_field(self, &field))
            return false;
    return true;
}

static bool read_best(owned_reply *self, wire_bytes result)
{
    owned_reply *best = self->reply.best ? NULL : owned_reply_new(result);
    if (!best)
        return false;
    self->reply.best = &best->reply;
    best->reply.status = PUZZLED_STATUS_OK;
    return read_result(best, result);
}

static bool read_location(puzzled_client_reply *reply, wire_bytes location)
{
    for (wire_field field; location.size > 0;) {
        if (!wire_field_next(&location, &field))
            return false;
        if (field.number == LOCATION_INPUT)
            reply->in_answer = field.value == PUZZLED__V1__INPUT__INPUT_ANSWER;
        else if (field.number == LOCATION_LINE)
            reply->line = field.value;
        else if (field.number == LOCATION_COLUMN)
            reply->column = field.value;
    }
    return true;
}

static bool take_reply_field(owned_reply *self, const wire_field *field, item_place *place)
{
    switch (field->number) {
    case REPLY_RESULT:
        return read_result(self, field->content);
    case REPLY_LOCATION:
        return read_location(&self->reply, field->content);
    case REPLY_BEST:
        return read_best(self, field->content);
    case REPLY_ID:
        place->index = field->value;
        break;
    case REPLY_STATUS:
        self->reply.status = (puzzled_client_status)(field->value & INT32_MAX);
        break;
    case REPLY_MESSAGE:
        self->reply.message = string_of(self, field->content);
        break;
    case REPLY_TICKET:
        self->reply.ticket = string_of(self, field->content);
        break;
    case REPLY_QUEUE_US:
        self->reply.queue_us = field->value;
        break;
    case REPLY_SOLVE_US:
        self->reply.solve_us = field->value;
        break;
    case REPLY_CPU_US:
        self->reply.cpu_us = field->value;
        break;
    case REPLY_PEAK_MEMORY:
        self->reply.peak_memory_bytes = field->value;
        break;
    case REPLY_LOG:
        self->reply.log = string_of(self, field->content);
        self->reply.log_size = field->content.size;
        break;
    case REPLY_LOG_END:
        self->reply.log_end = field->value;
        break;
    case REPLY_PLUGIN:
        self->reply.plugin = string_of(self, field->content);
        break;
    case REPLY_TAG:
        self->reply.tag = string_of(self, field->content);
        break;
    case REPLY_PUZZLE_NAME:
        self->reply.puzzle_name = string_of(self, field->content);
        break;
    case ITEM_SEND_ALONE:
        place->send_alone = field->value;
        break;
    default:
        break;
    }
    return true;
}

puzzled_client_reply *reply_decode_item(wire_bytes item, item_place *place)
{
    owned_reply *self = owned_reply_new(item);
    if (!self)
        return NULL;
    *place = (item_place){0};
    for (wire_field field; item.size > 0;) {
        if (!wire_field_next(&item, &field) || !take_reply_field(self, &field, place)) {
            puzzled_client_reply_destroy(&self->reply);
            return NULL;
        }
    }
    return &self->reply;
}

bool reply_peek(reply_head *head, wire_bytes frame)
{
    *head = (reply_head){.whole = frame};
    for (wire_field field; frame.size > 0;) {
        if (!wire_field_next(&frame, &field))
            return false;
        if (field.number == REPLY_ID) {
            head->id = field.value;
        } else if (field.number == REPLY_STATUS) {
            head->status = (Puzzled__V1__Status)(field.value & INT32_MAX);
        } else if (field.number >= REPLY_RESULT && field.number <= REPLY_LAST_BODY) {
            head->body_case = (Puzzled__V1__Reply__BodyCase)field.number;
            head->body = field.content;
        }
    }
    return true;
}

static bool show_call_body(owned_reply *self, const reply_head *head)
{
    self->call = call_body_new(head->body_case, head->body.data, head->body.size);
    if (!self->call)
        return false;
    self->reply.data = string_of(self, head->body);
    self->reply.size = head->body.size;
    self->reply.format = self->call->message->descriptor->name;
    self->reply.binary = true;
    self->reply.details = self->call->details;
    self->reply.detail_count = self->call->detail_count;
    self->reply.tickets = self->call->tickets;
    self->reply.ticket_count = self->call->ticket_count;
    self->reply.refused = self->call->refused;
    self->reply.refused_count = self->call->refused_count;
    return true;
}

puzzled_client_reply *reply_decode(const reply_head *head)
{
    item_place unused;
    puzzled_client_reply *reply = reply_decode_item(head->whole, &unused);
    if (!reply || head->body_case <= PUZZLED__V1__REPLY__BODY_RESULT ||
        show_call_body((owned_reply *)reply, head))
        return reply;
    puzzled_client_reply_destroy(reply);
    return NULL;
}

puzzled_client_reply *reply_from_failure(const failure *why)
{
    wire_bytes message = {(const uint8_t *)why->message, strlen(why->message)};
    owned_reply *self = owned_reply_new(message);
    if (!self)
        return NULL;
    self->reply.status = why->status;
    self->reply.message = string_of(self, message);
    return &self->reply;
}

const void *reply_body(const puzzled_client_reply *reply, const ProtobufCMessageDescriptor *type)
{
    const call_body *call = ((const owned_reply *)reply)->call;
    return call && call->message->descriptor == type ? call->message : NULL;
}

void reply_address(puzzled_client_reply *reply, uint64_t id, void *user, uint32_t attempts)
{
    reply->id = id;
    reply->user = user;
    reply->attempts = attempts;
    puzzled_client_reply *best = (puzzled_client_reply *)reply->best;
    if (best) {
        best->id = id;
        best->user = user;
        best->attempts = attempts;
        best->ticket = reply->ticket;
        best->plugin = reply->plugin;
        best->tag = reply->tag;
        best->puzzle_name = reply->puzzle_name;
    }
}

puzzled_client_reply *reply_take_best(puzzled_client_reply *reply)
{
    puzzled_client_reply *best = (puzzled_client_reply *)reply->best;
    reply->best = NULL;
    best->ticket = best->plugin = best->tag = best->puzzle_name = "";
    return best;
}

bool reply_is_worse(const puzzled_client_reply *reply, const puzzled_client_reply *other)
{
    if (isnan(reply->objective) || isnan(other->objective))
        return reply->steps > other->steps;
    puzzled_client_sense sense = reply->sense ? reply->sense : other->sense;
    return (sense == PUZZLED_CLIENT_MINIMIZE && reply->objective > other->objective) ||
           (sense == PUZZLED_CLIENT_MAXIMIZE && reply->objective < other->objective);
}

static void owned_reply_destroy(owned_reply *self)
{
    if (self->call || self->more_details || self->reply.warnings) {
        call_body_destroy(self->call);
        free(self->more_details);
        free((void *)self->reply.warnings);
    }
    free(self);
}

void puzzled_client_reply_destroy(puzzled_client_reply *reply)
{
    if (reply && reply->best)
        owned_reply_destroy((owned_reply *)reply->best);
    if (reply)
        owned_reply_destroy((owned_reply *)reply);
}

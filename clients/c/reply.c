#include "reply.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

/* A small reply fits here, and so costs one malloc. */
enum { ROOM_SIZE = 816 };

typedef struct block {
    struct block *next;
    alignas(uint64_t) char bytes[];
} block;

/* A reply, with all the memory that it points to. */
typedef struct parcel {
    puzzled_client_reply reply;
    const Puzzled__V1__Reply *message;
    block *blocks;
    size_t used;
    alignas(uint64_t) char room[ROOM_SIZE];
} parcel;

static parcel *parcel_new(void)
{
    parcel *self = malloc(sizeof *self);
    if (!self)
        return NULL;
    self->reply =
        (puzzled_client_reply){.message = "", .data = "", .format = "", .plugin_version = ""};
    self->message = NULL;
    self->blocks = NULL;
    self->used = 0;
    return self;
}

/* A NUL follows the bytes, which makes every bytes field a C string too. */
static void *parcel_take(void *context, size_t size)
{
    parcel *self = context;
    size_t padded = (size / alignof(uint64_t) + 1) * alignof(uint64_t);
    char *bytes = self->room + self->used;
    if (padded <= ROOM_SIZE - self->used) {
        self->used += padded;
    } else {
        block *extra = malloc(sizeof *extra + padded);
        if (!extra)
            return NULL;
        extra->next = self->blocks;
        self->blocks = extra;
        bytes = extra->bytes;
    }
    bytes[size] = '\0';
    return bytes;
}

static void parcel_keep(void *context, void *bytes)
{
    (void)context;
    (void)bytes;
}

static puzzled_client_pair *take_details(parcel *self, size_t count)
{
    puzzled_client_pair *details = parcel_take(self, count * sizeof *details);
    self->reply.details = details;
    self->reply.detail_count = count;
    return details;
}

static bool show_result(parcel *self, const Puzzled__V1__Result *result)
{
    puzzled_client_reply *reply = &self->reply;
    if (result->data.len > 0)
        reply->data = (const char *)result->data.data;
    reply->size = result->data.len;
    reply->format = result->format;
    reply->binary = result->binary;
    reply->steps = result->steps;
    reply->optimal = result->optimal;
    reply->stopped_early = result->stopped_early;
    reply->warnings = (const char *const *)result->warnings;
    reply->warning_count = result->n_warnings;
    reply->plugin_version = result->plugin_version;
    reply->queue_us = result->queue_us;
    reply->solve_us = result->solve_us;

    puzzled_client_pair *details = take_details(self, result->n_details);
    for (size_t i = 0; details && i < result->n_details; i++)
        details[i] = (puzzled_client_pair){result->details[i]->key, result->details[i]->value};
    return details != NULL;
}

static bool show_serialized(parcel *self, const ProtobufCMessage *body)
{
    uint8_t *data = parcel_take(self, protobuf_c_message_get_packed_size(body));
    if (!data)
        return false;
    self->reply.size = protobuf_c_message_pack(body, data);
    self->reply.data = (const char *)data;
    self->reply.format = body->descriptor->name;
    self->reply.binary = true;
    return true;
}

static bool show_version(parcel *self, const Puzzled__V1__PingReply *ping)
{
    puzzled_client_pair *details = take_details(self, 1);
    if (details)
        *details = (puzzled_client_pair){"version", ping->version};
    return details != NULL;
}

static bool show_plugins(parcel *self, const Puzzled__V1__ListPluginsReply *listing)
{
    size_t count = listing ? listing->n_plugins : 0;
    puzzled_client_pair *details = take_details(self, count);
    for (size_t i = 0; details && i < count; i++)
        details[i] = (puzzled_client_pair){listing->plugins[i]->name, listing->plugins[i]->version};
    return details != NULL;
}

static bool show(parcel *self, const Puzzled__V1__Reply *message)
{
    self->reply.id = message->id;
    self->reply.status = (puzzled_client_status)message->status;
    self->reply.message = message->message;
    if (message->location) {
        self->reply.line = message->location->line;
        self->reply.column = message->location->column;
        self->reply.in_answer = message->location->input == PUZZLED__V1__INPUT__INPUT_ANSWER;
    }
    switch (message->body_case) {
    case PUZZLED__V1__REPLY__BODY_RESULT:
        return show_result(self, message->result);
    case PUZZLED__V1__REPLY__BODY_PING:
        return show_serialized(self, &message->ping->base) && show_version(self, message->ping);
    case PUZZLED__V1__REPLY__BODY_LIST_PLUGINS:
        return show_serialized(self, &message->list_plugins->base) &&
               show_plugins(self, message->list_plugins);
    case PUZZLED__V1__REPLY__BODY_RELOAD:
        return show_serialized(self, &message->reload->base) &&
               show_plugins(self, message->reload->listing);
    case PUZZLED__V1__REPLY__BODY_STATS:
        return show_serialized(self, &message->stats->base);
    default:
        return true;
    }
}

puzzled_client_reply *reply_decode(const void *frame, size_t size)
{
    parcel *self = parcel_new();
    if (!self)
        return NULL;
    ProtobufCAllocator allocator = {parcel_take, parcel_keep, self};
    self->message = puzzled__v1__reply__unpack(&allocator, size, frame);
    if (self->message && show(self, self->message))
        return &self->reply;
    puzzled_client_reply_destroy(&self->reply);
    return NULL;
}

puzzled_client_reply *reply_from_failure(const failure *why)
{
    _Static_assert(sizeof why->message <= ROOM_SIZE, "a message fits the room");
    parcel *self = parcel_new();
    if (!self)
        return NULL;
    self->reply.status = why->status;
    self->reply.message = memcpy(self->room, why->message, strlen(why->message) + 1);
    return &self->reply;
}

const Puzzled__V1__Reply *reply_message(const puzzled_client_reply *reply)
{
    return ((const parcel *)reply)->message;
}

void puzzled_client_reply_destroy(puzzled_client_reply *reply)
{
    parcel *self = (parcel *)reply;
    while (self && self->blocks) {
        block *first = self->blocks;
        self->blocks = first->next;
        free(first);
    }
    free(self);
}

const char *puzzled_client_status_name(puzzled_client_status status)
{
    static const struct {
        puzzled_client_status status;
        const char *name;
    } names[] = {
        {PUZZLED_STATUS_OK, "ok"},
        {PUZZLED_STATUS_UNSOLVABLE, "unsolvable"},
        {PUZZLED_STATUS_WRONG_ANSWER, "wrong_answer"},
        {PUZZLED_STATUS_INVALID_INPUT, "invalid_input"},
        {PUZZLED_STATUS_BAD_REQUEST, "bad_request"},
        {PUZZLED_STATUS_UNKNOWN_PLUGIN, "unknown_plugin"},
        {PUZZLED_STATUS_UNSUPPORTED, "unsupported"},
        {PUZZLED_STATUS_TOO_LARGE, "too_large"},
        {PUZZLED_STATUS_UNAUTHORIZED, "unauthorized"},
        {PUZZLED_STATUS_BUSY, "busy"},
        {PUZZLED_STATUS_SHUTTING_DOWN, "shutting_down"},
        {PUZZLED_STATUS_GAVE_UP, "gave_up"},
        {PUZZLED_STATUS_TIMEOUT, "timeout"},
        {PUZZLED_STATUS_CANCELLED, "cancelled"},
        {PUZZLED_STATUS_OUT_OF_MEMORY, "out_of_memory"},
        {PUZZLED_STATUS_PLUGIN_FAILED, "plugin_failed"},
        {PUZZLED_STATUS_INTERNAL, "internal"},
        {PUZZLED_STATUS_UNREACHABLE, "unreachable"},
        {PUZZLED_STATUS_LOST, "lost"},
    };
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (names[i].status == status)
            return names[i].name;
    return "unknown";
}

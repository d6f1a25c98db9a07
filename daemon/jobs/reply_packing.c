#include "jobs/reply_packing.h"

#include <endian.h>
#include <string.h>

/* The field numbers of puzzled.proto. Reply and BatchItem share the first three. */
enum { ID_OR_INDEX = 1, STATUS_FIELD = 2, RESULT_FIELD = 5, ITEMS = 1, KEY = 1, VALUE = 2 };
enum {
    DATA = 1,
    FORMAT,
    STEPS,
    OPTIMAL,
    STOPPED_EARLY,
    DETAILS,
    WARNINGS,
    PLUGIN_VERSION,
    QUEUE_US,
    SOLVE_US,
    BINARY,
    STOP_REASON_FIELD,
    OBJECTIVE,
    BOUND,
    SENSE_FIELD,
    CPU_US,
    PEAK_MEMORY_BYTES,
};

/* Without a place to write to, it only counts. So one walk gives both the size and the bytes. */
typedef struct packer {
    uint8_t *to;
    size_t size;
} packer;

#define INLINE __attribute__((always_inline)) static inline

INLINE void put_varint(packer *self, uint64_t value)
{
    for (; value >= 0x80; value >>= 7, self->size++)
        if (self->to)
            self->to[self->size] = (uint8_t)(value | 0x80);
    if (self->to)
        self->to[self->size] = (uint8_t)value;
    self->size++;
}

INLINE void put_header(packer *self, unsigned number, size_t size)
{
    put_varint(self, number << 3 | PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED);
    put_varint(self, size);
}

INLINE void put_element(packer *self, unsigned number, const void *bytes, size_t size)
{
    put_header(self, number, size);
    if (self->to)
        memcpy(self->to + self->size, bytes, size);
    self->size += size;
}

INLINE void put_double(packer *self, unsigned number, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits = htole64(bits);
    put_varint(self, number << 3 | PROTOBUF_C_WIRE_TYPE_64BIT);
    if (self->to)
        memcpy(self->to + self->size, &bits, sizeof bits);
    self->size += sizeof bits;
}

/* These two leave out a field that is zero or empty, as proto3 does. */
INLINE void put_number(packer *self, unsigned number, uint64_t value)
{
    if (value == 0)
        return;
    put_varint(self, number << 3 | PROTOBUF_C_WIRE_TYPE_VARINT);
    put_varint(self, value);
}

INLINE void put_bytes(packer *self, unsigned number, const void *bytes, size_t size)
{
    if (size > 0)
        put_element(self, number, bytes, size);
}

INLINE void put_detail(packer *self, const char *key, const char *value)
{
    size_t key_size = strlen(key), value_size = strlen(value);
    packer entry = {0};
    put_bytes(&entry, KEY, key, key_size);
    put_bytes(&entry, VALUE, value, value_size);
    put_header(self, DETAILS, entry.size);
    put_bytes(self, KEY, key, key_size);
    put_bytes(self, VALUE, value, value_size);
}

INLINE void put_result(packer *self, const wire_result *result)
{
    put_bytes(self, DATA, result->data.data, result->data.len);
    put_bytes(self, FORMAT, result->format, strlen(result->format));
    put_number(self, STEPS, result->steps);
    put_number(self, OPTIMAL, result->optimal != 0);
    put_number(self, STOPPED_EARLY, result->stopped_early != 0);
    for (size_t i = 0; i < result->n_details; i++)
        put_detail(self, result->details[i]->key, result->details[i]->value);
    for (size_t i = 0; i < result->n_warnings; i++)
        put_element(self, WARNINGS, result->warnings[i], strlen(result->warnings[i]));
    put_bytes(self, PLUGIN_VERSION, result->plugin_version, strlen(result->plugin_version));
    put_number(self, QUEUE_US, result->queue_us);
    put_number(self, SOLVE_US, result->solve_us);
    put_number(self, BINARY, result->binary != 0);
    put_number(self, STOP_REASON_FIELD, result->stop_reason);
    if (result->objective_value_case)
        put_double(self, OBJECTIVE, result->objective);
    if (result->bound_value_case)
        put_double(self, BOUND, result->bound);
    put_number(self, SENSE_FIELD, result->sense);
    put_number(self, CPU_US, result->cpu_us);
    put_number(self, PEAK_MEMORY_BYTES, result->peak_memory_bytes);
}

static size_t result_size(const wire_result *result)
{
    packer counter = {0};
    put_result(&counter, result);
    return counter.size;
}

static uint8_t *result_pack(const wire_result *result, uint8_t *to)
{
    packer writer = {to, 0};
    put_result(&writer, result);
    return to + writer.size;
}

/* All that comes before the result's own bytes. */
INLINE size_t put_head(uint8_t *to, uint64_t id, wire_status status, size_t result_bytes)
{
    packer self = {to, 0};
    put_number(&self, ID_OR_INDEX, id);
    put_number(&self, STATUS_FIELD, status);
    put_header(&self, RESULT_FIELD, result_bytes);
    return self.size;
}

uint8_t *put_field_header(uint8_t *to, unsigned number, size_t size)
{
    packer self = {to, 0};
    put_header(&self, number, size);
    return to + self.size;
}

static bool is_plain_reply(const wire_reply *reply)
{
    return reply->body_case == BODY(RESULT) && !*reply->message && !reply->location &&
           !*reply->ticket && reply->log_end == 0;
}

size_t reply_size(const wire_reply *reply)
{
    if (!is_plain_reply(reply))
        return puzzled__v1__reply__get_packed_size(reply);
    size_t size = result_size(reply->result);
    return put_head(NULL, reply->id, reply->status, size) + size;
}

uint8_t *reply_pack(const wire_reply *reply, uint8_t *to)
{
    if (!is_plain_reply(reply))
        return to + puzzled__v1__reply__pack(reply, to);
    to += put_head(to, reply->id, reply->status, result_size(reply->result));
    return result_pack(reply->result, to);
}

static bool is_plain_item(const wire_item *item)
{
    return item->result && !*item->message && !item->location && !item->send_alone;
}

size_t item_size(const wire_item *item)
{
    size_t size = is_plain_item(item) ? result_size(item->result)
                                      : puzzled__v1__batch_item__get_packed_size(item);
    packer counter = {0};
    size += is_plain_item(item) ? put_head(NULL, item->index, item->status, size) : 0;
    put_header(&counter, ITEMS, size);
    return counter.size + size;
}

uint8_t *item_pack(const wire_item *item, uint8_t *to)
{
    if (!is_plain_item(item)) {
        to = put_field_header(to, ITEMS, puzzled__v1__batch_item__get_packed_size(item));
        return to + puzzled__v1__batch_item__pack(item, to);
    }
    size_t size = result_size(item->result);
    to = put_field_header(to, ITEMS, put_head(NULL, item->index, item->status, size) + size);
    to += put_head(to, item->index, item->status, size);
    return result_pack(item->result, to);
}

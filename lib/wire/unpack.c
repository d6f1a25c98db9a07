#include "wire/unpack.h"

#include "wire/wire_field.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistr.h>

enum { BLOCK_SIZE = 16 * 1024 };

typedef struct unpacker_block {
    struct unpacker_block *next;
    size_t size, used;
    alignas(max_align_t) char data[];
} block;

/* One call of unpack. */
typedef struct attempt {
    unpacker *owner;
    unpack_limits left;
    unpack_verdict verdict;
} attempt;

static void drop_block(unpacker *self)
{
    block *first = self->blocks;
    self->blocks = first->next;
    free(first);
}

void unpacker_clear(unpacker *self)
{
    while (self->blocks && (self->blocks->next || self->blocks->size > BLOCK_SIZE))
        drop_block(self);
    if (self->blocks)
        self->blocks->used = 0;
}

void unpacker_release(unpacker *self)
{
    while (self->blocks)
        drop_block(self);
}

static void *allocate(void *context, size_t size)
{
    attempt *self = context;
    size = (size + alignof(max_align_t) - 1) & -alignof(max_align_t);
    if (size > self->left.memory) {
        self->verdict = UNPACK_TOO_LARGE;
        return NULL;
    }
    self->left.memory -= size;

    block *first = self->owner->blocks;
    if (!first || first->size - first->used < size) {
        size_t room = size > BLOCK_SIZE ? size : BLOCK_SIZE;
        if (!(first = malloc(sizeof *first + room))) {
            self->verdict = UNPACK_NO_MEMORY;
            return NULL;
        }
        *first = (block){.next = self->owner->blocks, .size = room};
        self->owner->blocks = first;
    }
    first->used += size;
    return first->data + first->used - size;
}

static void keep(void *context, void *memory)
{
    (void)context;
    (void)memory;
}

/* Keeps the first fault. The inspection goes on, since the rest may show that all of it is junk. */
#define REFUSE(self, ...)                                                                          \
    do {                                                                                           \
        if ((self)->verdict == UNPACKED)                                                           \
            snprintf((self)->owner->fault, sizeof(self)->owner->fault, __VA_ARGS__);               \
        (self)->verdict = UNPACK_REFUSED;                                                          \
    } while (0)

static bool is_text(wire_bytes string)
{
    return string.size == 0 ||
           (!memchr(string.data, '\0', string.size) && !u8_check(string.data, string.size));
}

/* Looks at the fields as they are on the wire. Returns false if there is no point in going on. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as the schema, in which no message holds itself */
static bool inspect(attempt *self, const ProtobufCMessageDescriptor *type, wire_bytes rest)
{
    uint64_t seen = 0; /* a bit for each of the type's fields, of which it has at most 64 */
    for (wire_field found; rest.size > 0;) {
        if (self->left.fields == 0 || !wire_field_next(&rest, &found)) {
            self->verdict = self->left.fields == 0 ? UNPACK_TOO_LARGE : UNPACK_GARBLED;
            return false;
        }
        self->left.fields--;
        const ProtobufCFieldDescriptor *field =
            protobuf_c_message_descriptor_get_field(type, found.number);
        if (!field) {
            REFUSE(self, "%s has no field %u in puzzled " PUZZLED_VERSION, type->short_name,
                   found.number);
        } else if (field->type == PROTOBUF_C_TYPE_STRING && !is_text(found.content)) {
            REFUSE(self, "%s.%s is not UTF-8, or has a NUL in it", type->short_name, field->name);
        } else if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
            uint64_t bit = UINT64_C(1) << (field - type->fields);
            if (seen & bit && field->label != PROTOBUF_C_LABEL_REPEATED)
                REFUSE(self, "%s.%s occurs twice; send it as one", type->short_name, field->name);
            seen |= bit;
            if (!inspect(self, field->descriptor, found.content))
                return false;
        }
    }
    return true;
}

unpack_verdict unpack(unpacker *self, const ProtobufCMessageDescriptor *type, const void *bytes,
                      size_t size, unpack_limits limits, ProtobufCMessage **message)
{
    unpacker_clear(self);
    attempt current = {self, limits, UNPACKED};
    ProtobufCAllocator allocator = {allocate, keep, &current};
    *message = NULL;
    inspect(&current, type, (wire_bytes){bytes, size});
    if (current.verdict == UNPACKED)
        *message = protobuf_c_message_unpack(type, &allocator, size, bytes);
    if (!*message && current.verdict == UNPACKED)
        current.verdict = UNPACK_GARBLED;

    if (current.verdict == UNPACK_GARBLED)
        snprintf(self->fault, sizeof self->fault, "these %zu bytes are not a %s message", size,
                 type->name);
    else if (current.verdict == UNPACK_TOO_LARGE)
        snprintf(self->fault, sizeof self->fault, "this %s has too many fields to decode",
                 type->short_name);
    else if (current.verdict == UNPACK_NO_MEMORY)
        snprintf(self->fault, sizeof self->fault, "there is no memory to decode this %s",
                 type->short_name);
    return current.verdict;
}

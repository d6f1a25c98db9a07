#include "common/message.h"

#include <stdalign.h>
#include <stdlib.h>

enum { BLOCK_SIZE = 16 * 1024 };

struct message_block {
    message_block *next;
    size_t size, used;
    alignas(max_align_t) char data[];
};

typedef struct {
    message *owner;
    size_t allowance;
    puzzled_outcome failure; /* why protobuf-c would give up */
} arena;

static void *arena_allocate(void *context, size_t size)
{
    arena *self = context;
    size = (size + alignof(max_align_t) - 1) & -alignof(max_align_t);
    if (size > self->allowance) {
        self->failure = PUZZLED_TOO_LARGE;
        return NULL;
    }
    self->allowance -= size;

    message_block *block = self->owner->blocks;
    if (!block || block->size - block->used < size) {
        size_t room = size > BLOCK_SIZE ? size : BLOCK_SIZE;
        block = malloc(sizeof *block + room);
        if (!block) {
            self->failure = PUZZLED_OUT_OF_MEMORY;
            return NULL;
        }
        *block = (message_block){.next = self->owner->blocks, .size = room};
        self->owner->blocks = block;
    }
    block->used += size;
    return block->data + block->used - size;
}

static void arena_keep(void *context, void *pointer)
{
    (void)context;
    (void)pointer;
}

/* The messages that one field holds. */
static size_t children(const ProtobufCMessage *parent, const ProtobufCFieldDescriptor *field,
                       ProtobufCMessage *const **list)
{
    const void *value = (const char *)parent + field->offset;
    const void *quantifier = (const char *)parent + field->quantifier_offset;
    if (field->type != PROTOBUF_C_TYPE_MESSAGE)
        return 0;
    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        *list = *(ProtobufCMessage * *const *)value;
        return *(const size_t *)quantifier;
    }
    if (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF && *(const uint32_t *)quantifier != field->id)
        return 0;
    *list = value;
    return **list != NULL;
}

/* The first message, from `root` down, that has an unknown field. */
/* NOLINTNEXTLINE(misc-no-recursion): no schema is recursive, so the depth is the schema's */
static const ProtobufCMessage *find_unknown(const ProtobufCMessage *root)
{
    if (root->n_unknown_fields)
        return root;
    for (unsigned i = 0; i < root->descriptor->n_fields; i++) {
        ProtobufCMessage *const *list = NULL;
        size_t count = children(root, &root->descriptor->fields[i], &list);
        for (size_t k = 0; k < count; k++) {
            const ProtobufCMessage *found = find_unknown(list[k]);
            if (found)
                return found;
        }
    }
    return NULL;
}

static puzzled_outcome explain(const puzzled_job *job, puzzled_outcome failure, const char *input,
                               const char *type)
{
    if (failure == PUZZLED_TOO_LARGE)
        return job->host->fail(job, failure, "the %s holds more than a %s can within the limits",
                               input, type);
    if (failure == PUZZLED_INVALID_INPUT)
        return job->host->fail(job, failure, "the %s is not a serialized %s", input, type);
    return failure;
}

puzzled_outcome message_read(message *self, const puzzled_job *job, puzzled_input input,
                             const ProtobufCMessageDescriptor *type, size_t memory_limit)
{
    bool is_puzzle = input == PUZZLED_IN_PUZZLE;
    const char *name = is_puzzle ? "puzzle" : "answer";
    *self = (message){0};
    arena memory = {self, memory_limit, PUZZLED_INVALID_INPUT};
    ProtobufCAllocator allocator = {arena_allocate, arena_keep, &memory};
    self->root =
        protobuf_c_message_unpack(type, &allocator, is_puzzle ? job->puzzle_size : job->answer_size,
                                  (const uint8_t *)(is_puzzle ? job->puzzle : job->answer));

    const ProtobufCMessage *stranger = self->root ? find_unknown(self->root) : NULL;
    if (self->root && !stranger)
        return PUZZLED_OK;
    puzzled_outcome outcome =
        stranger
            ? job->host->fail(job, PUZZLED_INVALID_INPUT,
                              "the %s is not a serialized %s: %s has no field %u", name, type->name,
                              stranger->descriptor->short_name, stranger->unknown_fields[0].tag)
            : explain(job, memory.failure, name, type->name);
    message_release(self);
    return outcome;
}

void message_release(message *self)
{
    while (self->blocks) {
        message_block *next = self->blocks->next;
        free(self->blocks);
        self->blocks = next;
    }
    self->root = NULL;
}

void message_write(const puzzled_job *job, const ProtobufCMessage *root)
{
    char *room = job->host->reserve(job, protobuf_c_message_get_packed_size(root));
    job->host->commit(job, protobuf_c_message_pack(root, (uint8_t *)room));
}

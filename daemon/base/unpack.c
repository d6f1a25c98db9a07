#include "base/unpack.h"

#include "base/alloc.h"

#include <unistr.h>

/* Small blocks come from a fixed space. An honest message has few large ones, such as a puzzle and
 * an answer, while a flood of tiny fields needs ever more. */
enum { SPACE_WORDS = 32 * 1024, LARGE_BLOCK = 32 * 1024, MAX_LARGE_BLOCKS = 6 };

struct unpacker {
    size_t used_words, large_count;
    bool exhausted;
    uint64_t *large[MAX_LARGE_BLOCKS];
    uint64_t space[SPACE_WORDS];
};

unpacker *unpacker_new(void)
{
    return must(calloc(1, sizeof(unpacker)));
}

void unpacker_clear(unpacker *self)
{
    while (self->large_count > 0)
        free(self->large[--self->large_count]);
    self->used_words = 0;
    self->exhausted = false;
}

void unpacker_destroy(unpacker *self)
{
    unpacker_clear(self);
    free(self);
}

/* Each block follows a word with its size. */
static void *allocate(void *data, size_t size)
{
    unpacker *self = data;
    size_t words = 1 + (size + 7) / 8;
    uint64_t *block = NULL;
    if (size < LARGE_BLOCK && words <= SPACE_WORDS - self->used_words) {
        block = self->space + self->used_words;
        self->used_words += words;
    } else if (self->large_count < MAX_LARGE_BLOCKS) {
        block = self->large[self->large_count++] = malloc(8 * words);
    }
    if (!block) {
        self->exhausted = true;
        return NULL;
    }
    block[0] = size;
    return block + 1;
}

static void keep(void *data, void *block)
{
    (void)data;
    (void)block;
}

/* A NUL inside a string shows as a C string that is shorter than its block. */
static bool is_text(const char *string)
{
    if (string == protobuf_c_empty_string)
        return true;
    size_t length = strlen(string);
    return length + 1 == ((const uint64_t *)string)[-1] &&
           !u8_check((const uint8_t *)string, length);
}

/* The strings or messages that a field holds. */
static void *const *pointers_in(const ProtobufCMessage *message,
                                const ProtobufCFieldDescriptor *field, size_t *count)
{
    const char *quantifier = (const char *)message + field->quantifier_offset;
    void *const *member = (void *const *)((const char *)message + field->offset);
    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        *count = *(const size_t *)quantifier;
        return *member;
    }
    bool chosen =
        !(field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) || *(const uint32_t *)quantifier == field->id;
    *count = chosen && *member;
    return member;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the .proto, in which no message holds itself */
static bool check_message(const ProtobufCMessage *message, error_text *why)
{
    const ProtobufCMessageDescriptor *type = message->descriptor;
    if (message->n_unknown_fields > 0)
        return refuse(why, "%s has no field %u in puzzled " PUZZLED_VERSION, type->short_name,
                      message->unknown_fields[0].tag);

    for (unsigned index = 0; index < type->n_fields; index++) {
        const ProtobufCFieldDescriptor *field = &type->fields[index];
        if (field->type != PROTOBUF_C_TYPE_STRING && field->type != PROTOBUF_C_TYPE_MESSAGE)
            continue;
        size_t count;
        void *const *values = pointers_in(message, field, &count);
        for (size_t i = 0; i < count; i++) {
            if (field->type == PROTOBUF_C_TYPE_MESSAGE && !check_message(values[i], why))
                return false;
            if (field->type == PROTOBUF_C_TYPE_STRING && !is_text(values[i]))
                return refuse(why, "%s.%s is not UTF-8, or has a NUL in it", type->short_name,
                              field->name);
        }
    }
    return true;
}

unpack_verdict unpack(unpacker *self, const ProtobufCMessageDescriptor *type, const void *bytes,
                      size_t size, ProtobufCMessage **message, error_text *why)
{
    unpacker_clear(self);
    ProtobufCAllocator allocator = {allocate, keep, self};
    *message = protobuf_c_message_unpack(type, &allocator, size, bytes);
    if (*message)
        return check_message(*message, why) ? UNPACKED : UNPACK_REFUSED;
    if (self->exhausted) {
        error_text_set(why, "this %s has too many fields to decode", type->short_name);
        return UNPACK_TOO_MANY;
    }
    error_text_set(why, "these %zu bytes are not a %s message", size, type->name);
    return UNPACK_GARBLED;
}

#include "common/message.h"

puzzled_outcome message_read(message *self, const puzzled_job *job, puzzled_input input,
                             const ProtobufCMessageDescriptor *type, size_t memory_limit)
{
    bool is_puzzle = input == PUZZLED_IN_PUZZLE;
    const char *name = is_puzzle ? "puzzle" : "answer";
    ProtobufCMessage *root = NULL;
    *self = (message){0};
    unpack_verdict verdict = unpack(&self->memory, type, is_puzzle ? job->puzzle : job->answer,
                                    is_puzzle ? job->puzzle_size : job->answer_size,
                                    (unpack_limits){SIZE_MAX, memory_limit}, &root);
    if (verdict == UNPACKED) {
        self->root = root;
        return PUZZLED_OK;
    }
    puzzled_outcome outcome = PUZZLED_OUT_OF_MEMORY;
    if (verdict == UNPACK_TOO_LARGE)
        outcome =
            job->host->fail(job, PUZZLED_TOO_LARGE,
                            "the %s holds more than a %s can within the limits", name, type->name);
    else if (verdict != UNPACK_NO_MEMORY)
        outcome = job->host->fail(job, PUZZLED_INVALID_INPUT, "the %s is not a serialized %s%s%s",
                                  name, type->name, verdict == UNPACK_REFUSED ? ": " : "",
                                  verdict == UNPACK_REFUSED ? self->memory.fault : "");
    message_release(self);
    return outcome;
}

void message_release(message *self)
{
    unpacker_release(&self->memory);
    self->root = NULL;
}

void message_write(const puzzled_job *job, const ProtobufCMessage *root)
{
    char *room = job->host->reserve(job, protobuf_c_message_get_packed_size(root));
    job->host->commit(job, protobuf_c_message_pack(root, (uint8_t *)room));
}

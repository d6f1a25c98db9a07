/* The format "proto": a job's input as a typed message, and a typed message as its output. */
#pragma once

#include <puzzled/plugin.h>

#include "wire/unpack.h"

/* An unpacked message and the memory that it lives in. */
typedef struct {
    void *root; /* of the type that was asked for */
    unpacker memory;
} message;

/* Unpacks the job's puzzle or answer, and refuses what unpack.h does. A message that needs more
 * than `memory_limit` bytes is PUZZLED_TOO_LARGE. Allow for the content and for about 100 bytes a
 * field or element, unless it is packed. After a failure there is nothing to release. */
puzzled_outcome message_read(message *self, const puzzled_job *job, puzzled_input input,
                             const ProtobufCMessageDescriptor *type, size_t memory_limit);

void message_release(message *self);

/* Appends a message to the job's output. */
void message_write(const puzzled_job *job, const ProtobufCMessage *root);

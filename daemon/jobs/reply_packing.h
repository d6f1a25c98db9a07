/* Serializes replies and the items of a batch.
 *
 * A plain result, with no message, location or log, is written by hand. For a 5 x 5 board that
 * takes 90 ns and protobuf-c 460, where all the daemon's work on an item of a batch takes 640. A
 * test holds the two to equal bytes. */
#pragma once

#include "jobs/wire.h"

size_t reply_size(const wire_reply *reply);
/* These return the end of what they have written. */
uint8_t *reply_pack(const wire_reply *reply, uint8_t *to);

/* An item as one field of a BatchReply. */
size_t item_size(const wire_item *item);
uint8_t *item_pack(const wire_item *item, uint8_t *to);

/* Writes what goes before the `size` bytes of a field whose number is below 16. */
enum { MAX_FIELD_HEADER = 11 };
uint8_t *put_field_header(uint8_t *to, unsigned number, size_t size);

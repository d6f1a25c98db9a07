/* Replies as they come off the wire, and as callers see them. */
#pragma once

#include "failure.h"
#include "puzzled/v1/puzzled.pb-c.h"
#include "wire/wire_field.h"

/* Enough of a Reply to tell what it is for. It points into the frame. */
typedef struct reply_head {
    uint64_t id;
    Puzzled__V1__Status status;
    Puzzled__V1__Reply__BodyCase body_case;
    wire_bytes body;
    wire_bytes whole;
} reply_head;

/* Returns false if the frame is not a Reply. */
bool reply_peek(reply_head *head, wire_bytes frame);

/* Where an item belongs in its batch. */
typedef struct item_place {
    uint64_t index;
    bool send_alone;
} item_place;

/* These copy what they need, and return NULL for a malformed message or for lack of memory. */
puzzled_client_reply *reply_decode(const reply_head *head);
puzzled_client_reply *reply_decode_item(wire_bytes item, item_place *place);
puzzled_client_reply *reply_from_failure(const failure *why);

/* The body of a decoded reply, if it is of this type and no Result. It lives as long as the reply.
 */
const void *reply_body(const puzzled_client_reply *reply, const ProtobufCMessageDescriptor *type);

/* Says whose reply it is, in its best answer too. */
void reply_address(puzzled_client_reply *reply, uint64_t id, void *user, uint32_t attempts);

/* Takes `best` out of a reply, for the caller to destroy. */
puzzled_client_reply *reply_take_best(puzzled_client_reply *reply);

/* Whether an answer is known to be worse than another to the same job. */
bool reply_is_worse(const puzzled_client_reply *reply, const puzzled_client_reply *other);

/* Adds a string literal to the warnings. */
bool reply_add_warning(puzzled_client_reply *reply, const char *warning);

static inline bool reply_has_result(const puzzled_client_reply *reply)
{
    return reply->status == PUZZLED_STATUS_OK || reply->status == PUZZLED_STATUS_UNSOLVABLE ||
           reply->status == PUZZLED_STATUS_WRONG_ANSWER;
}

/* Replies as callers see them. Both constructors return NULL for lack of memory. */
#pragma once

#include "failure.h"
#include "puzzled/v1/puzzled.pb-c.h"

/* Also returns NULL if the frame is not a Reply. */
puzzled_client_reply *reply_decode(const void *frame, size_t size);
puzzled_client_reply *reply_from_failure(const failure *why);

/* The message behind a decoded reply, which lives as long as the reply. */
const Puzzled__V1__Reply *reply_message(const puzzled_client_reply *reply);

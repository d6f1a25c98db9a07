/* The rules by which clients share the --max-queue bytes. A client's share is a quarter of them. */
#pragma once

#include "base/error_text.h"
#include "jobs/wire.h"

/* The bytes that one client holds, or all of them together. */
typedef struct usage {
    size_t jobs, replies;
    size_t notices; /* the part of `replies` that is for no job: refusals, and answers to calls */
} usage;

typedef struct admission {
    size_t limit;
    usage all;
    size_t excess; /* the part of all.replies that keeps no other client out */
} admission;

static inline size_t usage_total(usage self)
{
    return self.jobs + self.replies;
}

/* These change what a client holds, and the totals with it. */
void admission_count_jobs(admission *self, usage *own, ptrdiff_t change);
void admission_count_replies(admission *self, usage *own, size_t replies, size_t notices);

/* Whether a client that holds `own` may add a job of `size` bytes: OK, BUSY or TOO_LARGE. */
wire_status admission_judge(const admission *self, usage own, size_t size, error_text *why);

/* Whether it may have a reply that is far larger than its request, such as a list. One that holds
 * nothing always may, since an operator needs those most when the queue is full. */
wire_status admission_judge_inquiry(const admission *self, usage own, error_text *why);

/* Whether unread replies have put the client over its share. Its jobs then wait. */
bool admission_holds_jobs(const admission *self, usage own);

/* Whether the client's unread replies are in the way, so that it had better read soon. */
bool admission_must_read_soon(const admission *self, usage own);

/* Whether even notices have piled up too far. A ROUTER cannot stop reading from one client, so one
 * that sends and never reads must at some point go unanswered. */
bool admission_overflows(const admission *self, usage own);

/* The bytes of one client's replies that the socket may hold at once. */
size_t admission_max_lent(const admission *self);

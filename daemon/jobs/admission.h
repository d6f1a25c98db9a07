/* The rules by which clients share the --max-queue bytes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* What one client holds, or all of them together. */
typedef struct usage {
    size_t jobs, replies;
    size_t notices; /* the part of `replies` that is for no job: refusals, and answers to calls */
} usage;

typedef struct admission {
    size_t limit;
    usage all;
    size_t excess; /* the part of all.replies that keeps no other client out */
} admission;

typedef enum { ADMIT, ADMIT_NOT_THIS_CLIENT, ADMIT_NOT_NOW, ADMIT_NEVER } admission_verdict;

static inline size_t usage_total(usage self)
{
    return self.jobs + self.replies;
}

size_t admission_share(const admission *self);

/* Changes what a client holds in replies, and the totals with it. */
void admission_count_replies(admission *self, usage *own, size_t replies, size_t notices);

/* Whether a client that holds `own` may add a job of `size` bytes. */
admission_verdict admission_judge(const admission *self, usage own, size_t size);

/* Whether unread replies have put the client over its share. Its jobs then wait. */
bool admission_pauses(const admission *self, usage own);

/* Whether the client's unread replies are in the way, so that it had better read soon. */
bool admission_must_read_soon(const admission *self, usage own);

/* Whether even notices have piled up too far. A ROUTER cannot stop reading from one client, so one
 * that sends and never reads must at some point go unanswered. */
bool admission_overflows(const admission *self, usage own);

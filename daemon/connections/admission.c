#include "connections/admission.h"

#include <sys/param.h>

/* Enough for 200,000 refusals, however small the limit is. */
#define MIN_OVERFLOW ((size_t)24 << 20)
/* A client may have this much of notices whatever the others do, say behind one large answer. */
#define FEW_NOTICES ((size_t)64 << 10)
/* What has been lent to the socket cannot be discarded, so it gets only enough to stay busy. */
#define MAX_LENT ((size_t)16 << 20)

static size_t quarter(const admission *self)
{
    return self->limit / 4;
}

/* Answers and refusals can take one client past the whole limit. It still counts for only half. */
static size_t excess_of(const admission *self, size_t replies)
{
    return replies - MIN(replies, self->limit / 2);
}

void admission_count_jobs(admission *self, usage *own, ptrdiff_t change)
{
    own->jobs += (size_t)change;
    self->all.jobs += (size_t)change;
}

void admission_count_replies(admission *self, usage *own, size_t replies, size_t notices)
{
    self->excess += excess_of(self, replies) - excess_of(self, own->replies);
    self->all.replies += replies - own->replies;
    self->all.notices += notices - own->notices;
    own->replies = replies;
    own->notices = notices;
}

wire_status admission_judge(const admission *self, usage own, size_t size, error_text *why)
{
    if (size > self->limit) {
        error_text_set(why, "the job needs %zu bytes, and the whole queue has %zu (--max-queue)",
                       size, self->limit);
        return STATUS(TOO_LARGE);
    }
    /* A lone job may exceed the share, or it would be BUSY for ever. */
    if (usage_total(own) > 0 && usage_total(own) + size > quarter(self))
        error_text_set(why, "this client's quarter of --max-queue is full");
    else if (usage_total(self->all) - self->excess + size > self->limit)
        error_text_set(why, "the queue is full (--max-queue)");
    else
        return STATUS(OK);
    return STATUS(BUSY);
}

wire_status admission_judge_inquiry(const admission *self, usage own, error_text *why)
{
    if (usage_total(own) <= quarter(self) && !admission_must_read_soon(self, own))
        return STATUS(OK);
    error_text_set(why, "this client's jobs and unread replies leave no room (--max-queue)");
    return STATUS(BUSY);
}

bool admission_holds_jobs(const admission *self, usage own)
{
    return own.replies > 0 && usage_total(own) > quarter(self);
}

/* Four clients that each sit just under their share would otherwise shut everyone else out. */
bool admission_must_read_soon(const admission *self, usage own)
{
    return admission_holds_jobs(self, own) ||
           (own.replies > 0 && self->all.replies - self->excess > self->limit - quarter(self));
}

/* With a limit of 1 GiB, one client may have 512 MiB of notices, and all together 1.25 GiB. */
bool admission_overflows(const admission *self, usage own)
{
    size_t slack = MAX(quarter(self), MIN_OVERFLOW);
    return own.notices > quarter(self) + slack ||
           (own.notices > FEW_NOTICES && self->all.notices > self->limit + slack);
}

size_t admission_max_lent(const admission *self)
{
    return MIN(MAX_LENT, quarter(self) / 4);
}

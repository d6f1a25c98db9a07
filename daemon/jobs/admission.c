#include "jobs/admission.h"

#include <sys/param.h>

/* Enough for 200,000 refusals, however small the limit is. */
#define MIN_OVERFLOW ((size_t)24 << 20)
/* What a client may have of them whatever the others do, as when they wait behind a large answer.
 */
#define FEW_NOTICES ((size_t)64 << 10)

size_t admission_share(const admission *self)
{
    return self->limit / 4;
}

/* Answers and refusals can take one client past the whole limit. It still counts for only half. */
static size_t excess_of(const admission *self, size_t replies)
{
    return replies - MIN(replies, self->limit / 2);
}

void admission_count_replies(admission *self, usage *own, size_t replies, size_t notices)
{
    self->excess += excess_of(self, replies) - excess_of(self, own->replies);
    self->all.replies += replies - own->replies;
    self->all.notices += notices - own->notices;
    own->replies = replies;
    own->notices = notices;
}

admission_verdict admission_judge(const admission *self, usage own, size_t size)
{
    if (size > self->limit)
        return ADMIT_NEVER;
    /* A lone job may exceed the share, or it would be BUSY for ever. */
    if (usage_total(own) > 0 && usage_total(own) + size > admission_share(self))
        return ADMIT_NOT_THIS_CLIENT;
    return usage_total(self->all) - self->excess + size > self->limit ? ADMIT_NOT_NOW : ADMIT;
}

bool admission_pauses(const admission *self, usage own)
{
    return own.replies > 0 && usage_total(own) > admission_share(self);
}

/* Four clients that each sit just under their share would otherwise shut everyone else out. */
bool admission_must_read_soon(const admission *self, usage own)
{
    return admission_pauses(self, own) ||
           (own.replies > 0 &&
            self->all.replies - self->excess > self->limit - admission_share(self));
}

bool admission_overflows(const admission *self, usage own)
{
    size_t share = admission_share(self);
    return own.notices > share + MAX(share, MIN_OVERFLOW) ||
           (own.notices > FEW_NOTICES &&
            self->all.notices > self->limit + MAX(share, MIN_OVERFLOW));
}

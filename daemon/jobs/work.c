#include "jobs/work.h"

#include "base/alloc.h"

#include <sys/param.h>

/* With room to spare, the tail is moved only once for each JOB_LOG_SIZE that is added. */
enum { LOG_ROOM = 2 * JOB_LOG_SIZE };

void work_destroy(job_work *self)
{
    if (!self)
        return;
    blob_let_go(self->best);
    blob_let_go(self->checkpoint);
    free(self->log);
    free(self);
}

void work_add_log(job_work *self, const void *bytes, size_t size)
{
    if (size == 0)
        return;
    if (!self->log)
        self->log = must(malloc(LOG_ROOM));
    size_t added = MIN(size, JOB_LOG_SIZE);
    if (self->log_size + added > LOG_ROOM) {
        size_t kept = JOB_LOG_SIZE - added;
        memmove(self->log, self->log + self->log_size - kept, kept);
        self->log_size = kept;
    }
    memcpy(self->log + self->log_size, (const char *)bytes + size - added, added);
    self->log_size += added;
    self->log_end += size;
}

ProtobufCBinaryData work_log_since(const job_work *self, uint64_t offset)
{
    if (!self || !self->log || offset >= self->log_end)
        return (ProtobufCBinaryData){0};
    size_t size = MIN(self->log_end - offset, MIN(self->log_size, JOB_LOG_SIZE));
    return (ProtobufCBinaryData){size, (uint8_t *)self->log + self->log_size - size};
}

#include "channel/channel.h"

#include "base/alloc.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#define CLOSED (UINT32_C(1) << 31)

enum { LARGEST_PAGE = 64 * 1024 };

static size_t whole_pages(size_t size)
{
    return (size + LARGEST_PAGE - 1) / LARGEST_PAGE * LARGEST_PAGE;
}

size_t channel_report_room(size_t max_answer)
{
    return sizeof(report_facts) + max_answer + CHANNEL_RESERVE_SLACK + REPORT_MAX_NOTES + 8;
}

/* Both areas have room for the largest record after a full chunk of others. Pages that nobody
 * touches cost nothing, and those of a large job stay warm for the next. */
static size_t records_size_for(size_t max_request)
{
    return whole_pages(CHANNEL_CHUNK_BYTES + max_request + JOB_MAX_STRINGS);
}

size_t channel_size(size_t max_request, size_t max_answer)
{
    return whole_pages(sizeof(channel_control)) + records_size_for(max_request) +
           whole_pages(CHANNEL_CHUNK_BYTES + channel_report_room(max_answer));
}

static bool map(channel *self, int fd, const channel_terms *terms)
{
    size_t control_size = whole_pages(sizeof(channel_control));
    size_t records_size = records_size_for(terms->max_request);
    size_t size = channel_size(terms->max_request, terms->max_answer);
    size_t reports_size = size - control_size - records_size;

    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED)
        return false;
    madvise(memory, size, MADV_DONTDUMP);
    *self = (channel){
        .terms = *terms,
        .control = (channel_control *)memory,
        .records = memory + control_size,
        .reports = memory + control_size + records_size,
        .size = size,
        .reports_size = reports_size,
    };
    return true;
}

static const size_t plugin_texts[] = {
    offsetof(channel_plugin, name),          offsetof(channel_plugin, path),
    offsetof(channel_plugin, sha256),        offsetof(channel_plugin, data_dir),
    offsetof(channel_plugin, state_dir),     offsetof(channel_plugin, settings_path),
    offsetof(channel_plugin, settings_text), offsetof(channel_plugin, copy_dir),
    offsetof(channel_plugin, home_dir),      offsetof(channel_plugin, cache_dir),
    offsetof(channel_plugin, private_paths), offsetof(channel_plugin, user_home),
};
enum { PLUGIN_TEXT_COUNT = sizeof plugin_texts / sizeof *plugin_texts };

static bool write_plugin(channel *self, const channel_plugin *plugin)
{
    char *at = self->records;
    for (size_t i = 0; at && i < PLUGIN_TEXT_COUNT; i++) {
        const char *text = *(const char *const *)((const char *)plugin + plugin_texts[i]);
        at = memccpy(at, text ? text : "", '\0', (size_t)(self->reports - at));
    }
    errno = E2BIG;
    return at != NULL;
}

void channel_read_plugin(const channel *self, channel_plugin *plugin)
{
    const char *at = self->records;
    for (size_t i = 0; i < PLUGIN_TEXT_COUNT; i++, at += strlen(at) + 1)
        *(char **)((char *)plugin + plugin_texts[i]) = must(strdup(at));
}

int channel_create(channel *self, const channel_terms *terms, const channel_plugin *plugin)
{
    *self = (channel){0};
    int fd = memfd_create("puzzled-channel", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0)
        return -1;
    /* Sealed, because a worker that shrank the file would give the daemon SIGBUS. */
    if (!map(self, fd, terms) || ftruncate(fd, (off_t)self->size) != 0 ||
        fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0 ||
        !write_plugin(self, plugin)) {
        int error = errno;
        channel_destroy(self);
        close(fd);
        errno = error;
        return -1;
    }
    self->control->terms = *terms;
    strcpy(self->control->terms.version, PUZZLED_VERSION); /* NOLINT(*strcpy): a short literal */
    return fd;
}

void channel_destroy(channel *self)
{
    if (self->control)
        munmap(self->control, self->size);
    *self = (channel){0};
}

void channel_offer(channel *self, uint32_t count, bool may_poll)
{
    channel_control *control = self->control;
    atomic_store_explicit(&control->may_poll, may_poll, memory_order_relaxed);
    atomic_store_explicit(&control->costs.memory, 0, memory_order_relaxed);
    atomic_store_explicit(&control->offered, count, memory_order_relaxed);
    atomic_store_explicit(&control->completed, 0, memory_order_relaxed);
    atomic_store_explicit(&control->finished, false, memory_order_relaxed);
    atomic_store_explicit(&control->signals.stop, false, memory_order_relaxed);
    atomic_store_explicit(&control->signals.save, false, memory_order_relaxed);
    atomic_store_explicit(&control->claimed, 0, memory_order_release);
}

uint32_t channel_close(channel *self)
{
    return atomic_fetch_or(&self->control->claimed, CLOSED) & ~CLOSED;
}

uint32_t channel_claimed(const channel *self)
{
    return self->control->claimed & ~CLOSED;
}

uint32_t channel_completed(const channel *self)
{
    return self->control->completed;
}

bool channel_is_finished(const channel *self)
{
    return self->control->finished;
}

uint32_t channel_progress_serial(const channel *self)
{
    return self->control->progress.serial;
}

bool channel_read_progress(channel *self, uint32_t *seen, progress_note *note)
{
    return progress_read(&self->control->progress, seen, note);
}

channel_stage channel_stage_of(const channel *self)
{
    uint32_t stage = self->control->stage;
    return MIN(stage, STAGE_EXAMPLE);
}

bool channel_is_starved(const channel *self)
{
    return self->control->starved;
}

void channel_append_cause(const channel *self, error_text *words)
{
    error_text cause = self->control->cause;
    cause.chars[ERROR_TEXT_SIZE - 1] = '\0';
    utf8_mend(cause.chars, strlen(cause.chars));
    error_text_append(words, "%s", cause.chars);
}

bool channel_attach(channel *self, int fd, error_text *why)
{
    channel_terms terms;
    if (pread(fd, &terms, sizeof terms, 0) != sizeof terms)
        return refuse(why, "this program is for puzzled to start; puzzled-run runs a job by hand");
    if (strncmp(terms.version, PUZZLED_VERSION, sizeof terms.version) != 0)
        return refuse(why, "the worker is version %s and the daemon %.15s; restart the daemon",
                      PUZZLED_VERSION, terms.version);
    if (!map(self, fd, &terms) ||
        mprotect(self->records, (size_t)(self->reports - self->records), PROT_READ) != 0)
        return refuse(why, "cannot map the channel: %s", strerror(errno));
    return true;
}

void channel_set_stage(channel *self, channel_stage stage)
{
    self->control->stage = stage;
}

uint32_t channel_offered(const channel *self)
{
    uint32_t offered = self->control->offered;
    return MIN(offered, CHANNEL_MAX_CHUNK);
}

bool channel_claim(channel *self, uint32_t index)
{
    return atomic_compare_exchange_strong(&self->control->claimed, &index, index + 1);
}

void channel_complete(channel *self, uint32_t index)
{
    atomic_store_explicit(&self->control->completed, index + 1, memory_order_release);
}

void channel_finish(channel *self)
{
    self->control->finished = true;
}

void channel_note_starved(channel *self)
{
    self->control->starved = true;
}

bool channel_end_doze(channel *self)
{
    return self->control->dozing && atomic_exchange(&self->control->dozing, false);
}

bool channel_doze(channel *self)
{
    self->control->dozing = true;
    return channel_is_finished(self);
}

void channel_note_cause(channel *self, const error_text *cause)
{
    self->control->cause = *cause;
}

const job_record *channel_record_at(const channel *self, uint64_t offset)
{
    size_t room = (size_t)(self->reports - self->records);
    if (offset >= room || offset % 8 != 0)
        return NULL;
    const job_record *record = (const job_record *)(self->records + offset);
    return job_record_is_sound(record, room - offset) ? record : NULL;
}

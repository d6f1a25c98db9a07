/* An input is what a worker leaves in its channel. It is a plugin's description, or the reports and
 * the progress note of a chunk at which the daemon looks twice. Whatever the bytes are, each
 * job must end or go back to its queue exactly once, and every reply must be fit to send. */
#include "base/alloc.h"
#include "base/log.h"
#include "base/unpack.h"
#include "jobs/ending.h"
#include "jobs/job_table.h"
#include "pool/chunk.h"
#include "pool/version.h"

#include "require.h"

#include <sys/param.h>

enum { JOBS = 4, DESCRIPTION = 0xff, MAX_ANSWER = 512 };

/* An input starts with this. The rest is the shared memory. */
typedef struct script {
    uint8_t stopping; /* a bit for each job that is cancelled in the chunk; or DESCRIPTION */
    struct look {
        int8_t claimed, published;
    } looks[2];
    uint8_t progress_serial;
} script;

typedef struct scene {
    timers clock;
    job_table jobs;
    queue queue;
    plugin_stats stats;
    timer holder;
    chunk chunk;
    channel_control control;
    unsigned finals[JOBS];
} scene;

/* Unpacks a reply as strictly as a request, which holds every string in it to UTF-8. */
static send_outcome take_reply(void *context, const outgoing *message)
{
    static unpacker *memory;
    if (!memory)
        memory = unpacker_new();
    ProtobufCMessage *unpacked;
    error_text why;
    REQUIRE(unpack(memory, &puzzled__v1__reply__descriptor, message->body, message->size, &unpacked,
                   &why) == UNPACKED);

    const wire_reply *reply = (const wire_reply *)unpacked;
    REQUIRE(reply->id < JOBS && reply->status >= STATUS(OK) && reply->status <= STATUS(INTERNAL));
    unsigned *finals = &((scene *)context)->finals[reply->id];
    REQUIRE(*finals == 0);
    *finals += reply->status != STATUS(IN_PROGRESS);
    if (reply->body_case == BODY(RESULT))
        REQUIRE(reply->result->data.len <= MAX_ANSWER);
    else if (reply->body_case == BODY(PROGRESS))
        REQUIRE(reply->progress->fraction >= -1 && reply->progress->fraction <= 1);
    else
        REQUIRE(*reply->message);

    if (message->release)
        message->release(message->body, message->loan);
    return SEND_DONE;
}

static void hand_out_jobs(scene *self, uint8_t stopping)
{
    uint8_t storage[8];
    envelope from = envelope_append(storage, 0, (envelope_frame){(const uint8_t *)"a", 1});
    job_input parts = {.want_progress = true};
    error_text why;
    for (uint64_t id = 0; id < JOBS; id++) {
        job_spec form = {clients_get(&self->jobs.clients, from), from, id, SECOND, &parts};
        REQUIRE(job_table_admit(&self->jobs, &form, &self->queue, &self->stats, &why) ==
                STATUS(OK));
    }
    self->chunk.first = JOBS; /* as if the last chunk had been quick */
    chunk_fill(&self->chunk);
    REQUIRE(self->chunk.end == JOBS);
    for (uint64_t id = 0; id < JOBS; id++)
        if (stopping >> id & 1)
            job_table_cancel(&self->jobs, from, id);
}

/* As pool/worker.c does, up to the worker's death. */
static void keep_watch(scene *self, const script *acts)
{
    bool sound = true;
    for (size_t i = 0; sound && i < sizeof acts->looks / sizeof *acts->looks; i++) {
        self->control.claimed = (uint32_t)acts->looks[i].claimed;
        self->control.published = (uint32_t)acts->looks[i].published;
        sound = chunk_settle(&self->chunk, "1.0");
        REQUIRE(self->chunk.end - self->chunk.first <= 1);
        self->control.progress.serial += acts->progress_serial;
        chunk_relay_progress(&self->chunk);
    }
    if (chunk_running(&self->chunk))
        job_fail(chunk_take_running(&self->chunk), STATUS(PLUGIN_FAILED), "the worker died");
}

static void require_each_job_once(scene *self)
{
    clients_flush(&self->jobs.clients);
    REQUIRE(self->queue.length == self->jobs.by_id.count);
    uint64_t least_id = 0;
    for (job *returned; (returned = queue_peek(&self->queue));) {
        REQUIRE(returned->state == JOB_WAITING && returned->id >= least_id);
        least_id = returned->id + 1;
        job_stop(returned, STATUS(SHUTTING_DOWN));
    }
    clients_flush(&self->jobs.clients);
    for (size_t id = 0; id < JOBS; id++)
        REQUIRE(self->finals[id] == 1);
    REQUIRE(usage_total(self->jobs.clients.admission.all) == 0);
}

static void run_chunk(const script *acts, const char *reports, size_t size)
{
    static _Alignas(job_record) char records[JOBS * 256];
    static scene self;
    self = (scene){.chunk = {.queue = &self.queue, .wake_holder = &self.holder}};
    self.chunk.channel = (channel){.terms.max_answer = MAX_ANSWER,
                                   .control = &self.control,
                                   .records = records,
                                   .reports = (char *)reports,
                                   .reports_size = size};
    queue_init(&self.queue);
    job_table_init(&self.jobs, &self.clock, (transport){take_reply, &self}, 1 << 20, SECOND);

    hand_out_jobs(&self, acts->stopping);
    memset(&self.control.progress.note, 0xe2, sizeof self.control.progress.note); /* no NUL */
    memcpy(&self.control.progress.note, reports, MIN(size, sizeof self.control.progress.note));
    keep_watch(&self, acts);
    require_each_job_once(&self);

    job_table_release(&self.jobs);
    timers_release(&self.clock);
}

static void describe(const char *packed, size_t size)
{
    version *plugin = version_new("a", "/a.so", -1, "", true);
    error_text why = {""};
    if (version_describe(plugin, packed, size, &why))
        REQUIRE(strcmp(plugin->info->name, "a") == 0 && is_text(plugin->info->version) &&
                is_text(plugin->info->summary) && is_text(plugin->info->schema));
    else
        REQUIRE(*why.chars && is_text(why.chars));
    version_let_go(plugin);
}

__attribute__((constructor)) static void keep_quiet(void)
{
    log_start(LOG_LEVEL_ERROR, LOG_FORMAT_TEXT);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    script acts;
    if (size < sizeof acts)
        return 0;
    memcpy(&acts, data, sizeof acts);
    const char *memory = (const char *)data + sizeof acts;
    if (acts.stopping == DESCRIPTION)
        describe(memory, size - sizeof acts);
    else
        run_chunk(&acts, memory, size - sizeof acts);
    return 0;
}

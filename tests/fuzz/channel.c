/* An input is what a worker leaves in its channel. It is a plugin's description, or the reports and
 * the progress note of a chunk at which the daemon looks twice, and what comes on its doorbell.
 * Whatever the bytes are, each job must end or go back to its queue exactly once, and every reply
 * must be fit to send. */
#include "base/alloc.h"
#include "base/log.h"
#include "connections/lone_job.h"
#include "pool/chunk.h"
#include "pool/version.h"
#include "wire/unpack.h"

#include "require.h"

#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

enum { JOBS = 4, DESCRIPTION = 0xff, MAX_ANSWER = 512 };

/* An input starts with this. Then come the bytes for the doorbell, and the shared memory. */
typedef struct script {
    uint8_t stopping; /* a bit for each job that is cancelled in the chunk; or DESCRIPTION */
    struct look {
        int8_t claimed, completed;
    } looks[2];
    uint8_t progress_serial;
    uint8_t doorbell_words; /* of 8 bytes */
} script;

typedef struct scene {
    timers clock;
    job_table jobs;
    queue queue;
    connections connections;
    timer wake;
    chunk chunk;
    channel_control control;
    unsigned finals[JOBS];
} scene;

/* Unpacks a reply as strictly as a request, which holds every string in it to UTF-8. */
static send_outcome take_reply(void *context, const outgoing *message)
{
    static unpacker memory;
    ProtobufCMessage *unpacked;
    REQUIRE(unpack(&memory, &puzzled__v1__reply__descriptor, message->body, message->size,
                   (unpack_limits){1024, 1 << 20}, &unpacked) == UNPACKED);

    const wire_reply *reply = (const wire_reply *)unpacked;
    REQUIRE(reply->id < JOBS && reply->status >= STATUS(OK) && reply->status <= STATUS(INTERNAL));
    unsigned *finals = &((scene *)context)->finals[reply->id];
    REQUIRE(*finals == 0);
    *finals += reply->status != STATUS(IN_PROGRESS);
    if (reply->body_case == BODY(RESULT))
        REQUIRE(reply->result->data.len <= MAX_ANSWER);
    else if (reply->body_case == BODY(PROGRESS))
        REQUIRE(reply->progress->fraction >= -1 && reply->progress->fraction <= 1);
    else if (reply->best)
        REQUIRE(reply->best->data.len <= MAX_ANSWER);
    else
        REQUIRE(*reply->message);

    if (message->release)
        message->release(message->body, message->loan);
    return SEND_DONE;
}

static void hand_out_jobs(scene *self, uint8_t stopping)
{
    caller from = {connections_add(&self->connections, (wire_bytes){0}, &(peer){.is_open = true})};
    job_spec spec = {&self->queue,         PRIORITY_NORMAL,
                     10 * SECOND,          .tag = "",
                     .count = 1,           .input.want_progress = true,
                     .want_answers = true, .rules = {.has_target = true, .target = 3}};
    error_text why;
    for (from.id = 0; from.id < JOBS; from.id++)
        REQUIRE(submit_job(&self->jobs, &from, &spec, &why) == STATUS(OK));
    lane *own = queue_any(&self->queue)->group->lane;
    own->pace = 1; /* as if its last jobs had been quick */
    chunk_begin(&self->chunk, own, self->clock.now);
    REQUIRE(self->chunk.end == JOBS);
    for (from.id = 0; from.id < JOBS; from.id++)
        if (stopping >> from.id & 1)
            submissions_cancel(&from, NULL, 0);
}

/* As pool/keeper.c does, up to the worker's death. */
static void keep_watch(scene *self, const script *acts)
{
    chunk_state state = CHUNK_GOES_ON;
    for (size_t i = 0; state == CHUNK_GOES_ON && i < sizeof acts->looks / sizeof *acts->looks;
         i++) {
        self->control.claimed = (uint32_t)acts->looks[i].claimed;
        self->control.completed = (uint32_t)acts->looks[i].completed;
        self->control.progress.serial += acts->progress_serial;
        timers_advance(&self->clock, self->clock.now + 200 * MILLISECOND);
        nanos next;
        error_text why;
        state = chunk_look(&self->chunk, self->clock.now, &next, &why);
        REQUIRE(chunk_count(&self->chunk) <= 1);
    }
    job *running = state == CHUNK_GOES_ON ? chunk_salvage(&self->chunk, self->clock.now) : NULL;
    if (running)
        job_fail(running, STATUS(PLUGIN_FAILED), "the worker died");
    chunk_end(&self->chunk);
}

static void require_each_job_once(scene *self)
{
    connections_flush(&self->connections);
    REQUIRE(self->queue.waiting == self->jobs.unfinished && self->queue.running == 0);
    uint64_t last_number = 0;
    for (job *returned; (returned = queue_any(&self->queue));) {
        REQUIRE(returned->state == JOB_WAITING && job_number(returned) > last_number);
        last_number = job_number(returned);
        job_stop(returned, STOP_SHUTDOWN);
    }
    connections_flush(&self->connections);
    for (size_t id = 0; id < JOBS; id++)
        REQUIRE(self->finals[id] == 1);
    REQUIRE(usage_total(self->connections.admission.all) == 0);
}

static void ring(scene *self, const char *bytes, size_t size)
{
    int ends[2];
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    REQUIRE(write(ends[1], bytes, size) == (ssize_t)size);
    close(ends[1]);
    self->chunk.doorbell.socket = (source){.fd = ends[0], .watched = true};
    self->control.parcels = 1;
    doorbell_read(&self->chunk.doorbell);
}

static void run_chunk(const script *acts, const char *parcels, size_t size)
{
    size_t parcels_size = MIN(size, (size_t)8 * acts->doorbell_words);
    const char *reports = parcels + parcels_size;
    size -= parcels_size;
    static loop no_loop = {.epoll_fd = -1};
    static _Alignas(job_record) char records[JOBS * 256];
    static scene self;
    self = (scene){.chunk.plugin_version = "1.0"};
    chunk_init(&self.chunk, &no_loop, &self.wake, MAX_ANSWER);
    self.chunk.channel = (channel){.terms.max_answer = MAX_ANSWER,
                                   .control = &self.control,
                                   .records = records,
                                   .reports = (char *)reports,
                                   .reports_size = size};
    job_table_init(&self.jobs, &self.clock, 1, 0);
    queue_init(&self.queue, "a", &self.jobs.scheduler);
    connections_init(&self.connections, &self.clock, (transport){take_reply, &self}, 1 << 20,
                     SECOND);

    hand_out_jobs(&self, acts->stopping);
    memset(&self.control.progress.note, 0xe2, sizeof self.control.progress.note); /* no NUL */
    memcpy(&self.control.progress.note, reports, MIN(size, sizeof self.control.progress.note));
    ring(&self, parcels, parcels_size);
    keep_watch(&self, acts);
    doorbell_close(&self.chunk.doorbell);
    require_each_job_once(&self);

    connections_release(&self.connections);
    timers_release(&self.clock);
}

static void describe(const char *packed, size_t size)
{
    version *plugin = version_new(&(config){0}, "a", "/a.so", "/a.d");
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

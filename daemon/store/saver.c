#include "store/saver.h"

#include "base/alloc.h"
#include "jobs/news.h"

#include <math.h>
#include <sodium.h>
#include <sys/param.h>

void saver_release(saver *self)
{
    blob_let_go(self->checkpoint);
    free(self->plugin_version);
    self->checkpoint = NULL;
    self->plugin_version = NULL;
}

/* A job that starts afresh has all its time again, since the lost run was not its fault. */
void saver_resume(saver *self, job *added, const claimed_job *claimed, const char *plugin_version)
{
    const saved_work *answer = &claimed->saved[SAVED_ANSWER], *log = &claimed->saved[SAVED_LOG],
                     *checkpoint = &claimed->saved[SAVED_CHECKPOINT];
    bool resumes = checkpoint->bytes && strcmp(checkpoint->plugin_version, plugin_version) == 0;
    wire_result *best = saved_answer_unpack(answer);
    ProtobufCBinaryData tail = {0};
    if (log->bytes)
        tail = (ProtobufCBinaryData){log->bytes->size, (uint8_t *)log->bytes->bytes};
    job_resume(added, &(job_past){
                          .best = best,
                          .answer_count = (uint64_t)answer->mark,
                          .checkpoint = checkpoint->bytes,
                          .checkpoint_version = checkpoint->plugin_version,
                          .log = tail,
                          .log_end = (uint64_t)log->mark,
                          .run_time = resumes ? checkpoint->mark * MILLISECOND : 0,
                          .cpu_time = claimed->costs.cpu_us * MICROSECOND,
                          .peak_memory = (uint64_t)claimed->costs.peak_memory,
                      });
    if (best)
        puzzled__v1__result__free_unpacked(best, NULL);
    self->sent[SAVED_ANSWER] = self->stored[SAVED_ANSWER] = answer->mark;
    self->sent[SAVED_LOG] = self->stored[SAVED_LOG] = log->mark;
}

void saver_take_checkpoint(saver *self, const job *running, blob *checkpoint,
                           const char *plugin_version)
{
    saver_release(self);
    self->checkpoint = blob_hold(checkpoint);
    self->plugin_version = must(strdup(plugin_version));
    self->checkpoint_ms = job_run_time(running) / MILLISECOND;
    self->checkpoint_count++;
}

/* Each fills in what is particular to its part, and holds its bytes, if there is memory. */

static void take_answer(const job *held, piece *into)
{
    const wire_result *best = job_best(held);
    into->mark = (int64_t)held->work->answer_count;
    into->objective = best->objective_value_case ? best->objective : NAN;
    size_t size = puzzled__v1__result__get_packed_size(best);
    if (size <= STORE_MAX_VALUE && (into->whole = blob_new(size)))
        puzzled__v1__result__pack(best, (uint8_t *)into->whole->bytes);
}

static void take_log(const job *held, piece *into)
{
    ProtobufCBinaryData tail = job_log_since(held, 0);
    into->mark = (int64_t)held->work->log_end;
    if ((into->whole = blob_new(tail.len)))
        memcpy(into->whole->bytes, tail.data, tail.len);
}

static void cut_into_pieces(const piece *model, const char *plugin_version, pieces *into)
{
    size_t end = model->whole->size, version_size = strlen(plugin_version) + 1;
    do {
        piece *added = must(malloc(sizeof *added + version_size));
        *added = *model;
        added->start = end - MIN(end, PIECE_SIZE);
        added->data = (wire_bytes){(uint8_t *)blob_hold(model->whole)->bytes + added->start,
                                   end - added->start};
        memcpy(added->plugin_version, plugin_version, version_size);
        STAILQ_INSERT_TAIL(into, added, next);
        end = added->start;
    } while (end > 0);
}

/* The answer goes before the checkpoint, from which the job might not find it again. */
size_t saver_add_pieces(saver *self, const job *held, const tenure *of, saved_part first,
                        pieces *into)
{
    const int64_t newest[SAVED_PARTS] = {
        [SAVED_ANSWER] = job_best(held) ? (int64_t)held->work->answer_count : 0,
        [SAVED_CHECKPOINT] = self->checkpoint_count,
        [SAVED_LOG] = held->work ? (int64_t)held->work->log_end : 0,
    };
    size_t bytes = 0;
    for (saved_part part = first; part < SAVED_PARTS; part++) {
        self->sent[part] = self->stored[part];
        if (newest[part] <= self->stored[part])
            continue;
        piece model = {.tenure = *of, .part = part, .mark = self->checkpoint_ms};
        randombytes_buf(&model.serial, sizeof model.serial);
        if (part == SAVED_ANSWER)
            take_answer(held, &model);
        else if (part == SAVED_LOG)
            take_log(held, &model);
        else
            model.whole = blob_hold(self->checkpoint);
        if (!model.whole)
            continue;
        cut_into_pieces(&model, part == SAVED_CHECKPOINT ? self->plugin_version : "", into);
        bytes += model.whole->size;
        blob_let_go(model.whole);
        self->sent[part] = newest[part];
    }
    return bytes;
}

void saver_confirm(saver *self)
{
    memcpy(self->stored, self->sent, sizeof self->stored);
    if (self->stored[SAVED_CHECKPOINT] == self->checkpoint_count)
        saver_release(self);
}

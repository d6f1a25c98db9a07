/* Between a held job's work and the store's copy of it: best answer, checkpoint and log. */
#pragma once

#include "jobs/job.h"
#include "store/round.h"

/* It starts as zero. */
typedef struct saver {
    blob *checkpoint; /* the newest, until it is stored */
    char *plugin_version;
    int64_t checkpoint_count, checkpoint_ms;

    /* How far each part has come: in answers, checkpoints and bytes. */
    int64_t sent[SAVED_PARTS], stored[SAVED_PARTS];
} saver;

void saver_release(saver *self);

/* Gives a job that has just been added what its earlier runs have left. */
void saver_resume(saver *self, job *added, const claimed_job *claimed, const char *plugin_version);

void saver_take_checkpoint(saver *self, const job *running, blob *checkpoint,
                           const char *plugin_version);

/* Adds the pieces of each part, from `first` on, that is newer than the store's. Returns their
 * bytes. */
size_t saver_add_pieces(saver *self, const job *held, const tenure *of, saved_part first,
                        pieces *into);

/* Says that all its pieces so far have been written. */
void saver_confirm(saver *self);

#include "checkpoint.h"

#include <endian.h>
#include <sodium.h>
#include <string.h>

enum {
    /* Raise it when a checkpoint's bytes change, or the course of the search that they describe. */
    VERSION = 1,
    NUMBER_SIZE = sizeof(uint64_t),
    TRAILER_SIZE = 3 * NUMBER_SIZE,
};

/* SipHash, keyed with what came before. */
static uint64_t mix(uint64_t before, const void *data, size_t size)
{
    uint64_t key[2] = {htole64(before)}, hash;
    crypto_shorthash((uint8_t *)&hash, data, size, (const uint8_t *)key);
    return le64toh(hash);
}

static uint64_t mix_text(uint64_t before, const char *text)
{
    return mix(before, text ? text : "", text ? strlen(text) + 1 : 0);
}

/* The options count since their defaults may change between two runs. */
static uint64_t seal_of(const puzzled_job *job, const void *data, size_t size)
{
    uint64_t seal = mix(0, job->puzzle, job->puzzle_size);
    seal = mix_text(mix_text(seal, job->format), job->output_format);
    for (const puzzled_option *option = puzzled_plugin_entry()->options; option->name; option++)
        if (strcmp(option->name, "threads") != 0)
            seal = mix_text(seal, job->host->option(job, option->name));
    return mix(seal, data, size);
}

checkpoint checkpoint_open(const puzzled_job *job)
{
    const uint8_t *bytes = (const uint8_t *)job->checkpoint;
    const size_t size = job->checkpoint_size;
    if (size >= TRAILER_SIZE) {
        const size_t both = size - TRAILER_SIZE;
        archive_reader trailer = {bytes + both, TRAILER_SIZE};
        const size_t finished = archive_get(&trailer, both);
        if (archive_get(&trailer, VERSION) == VERSION &&
            archive_get(&trailer, UINT64_MAX) == seal_of(job, bytes, size - NUMBER_SIZE))
            return (checkpoint){{bytes, both - finished}, {bytes + both - finished, finished}};
    }
    if (size > 0)
        job->host->log_line("starting afresh: the checkpoint is damaged, or is of another puzzle "
                            "or other options");
    return (checkpoint){0};
}

void checkpoint_save(const puzzled_job *job, archive *state, const uint8_t *finished, size_t size)
{
    archive_put_bytes(state, finished, size);
    archive_put(state, size);
    archive_put(state, VERSION);
    if (!state->failed)
        archive_put(state, seal_of(job, state->data, state->size));
    if (!state->failed)
        job->host->save(job, state->data, state->size);
}

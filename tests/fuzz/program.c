/* What a program prints: read by patterns, and as the reply of a resident one. */

#include "call.h"
#include "program/job_log.h"
#include "program/record.h"
#include "program/transcript.h"
#include "require.h"

#include <sys/param.h>

static const char *const marks[] = {"", "answer_start = ^s", "answer_end = ^e$",
                                    "answer_start = ^s\nanswer_end = ^(e|se)"};

/* In place of the log, which would flood the fuzzer's own output. */
static size_t logged;

void job_log_add(const char *bytes, size_t size)
{
    (void)bytes;
    logged += size;
}

static size_t committed, published;
static const puzzled_host *real_host;

static void commit(const puzzled_job *job, size_t size)
{
    committed += size;
    real_host->commit(job, size);
}

static void publish(const puzzled_job *job)
{
    published++;
    real_host->publish(job);
}

static const program_settings *settings_with(size_t which)
{
    static plugin_settings *made[4];
    char text[256];
    error_text why;
    int size = snprintf(text, sizeof text,
                        "command = x\nobjective = ^o(.*)\nbound = b(.)?\noptimal = ^!\n"
                        "unsolvable = u$\ninvalid = ^i\n%s",
                        marks[which]);
    if (!made[which])
        made[which] = settings_parse(text, (size_t)size, &PLUGIN_DEFAULT_LIMITS, &why);
    return &made[which]->program;
}

/* The first byte picks the marks, and the size of the pieces. Each byte must end up in an answer or
 * in the log, and not in both. */
static void read_by_patterns(const puzzled_job *job, size_t piece)
{
    static transcript said;
    logged = committed = published = 0;
    transcript_begin(&said, job, settings_with((uint8_t)job->puzzle[0] % 4));
    for (size_t at = 1; at < job->puzzle_size; at += piece)
        transcript_take(&said, STREAM_ANSWERS, job->puzzle + at, MIN(piece, job->puzzle_size - at));
    transcript_end_stream(&said, STREAM_ANSWERS);
    transcript_drop_draft(&said);
    REQUIRE(said.is_too_large || logged + committed == job->puzzle_size - 1);
    REQUIRE(published == said.published);
}

static puzzled_outcome solve(const puzzled_job *real_job)
{
    puzzled_host host = *(real_host = real_job->host);
    host.commit = commit;
    host.publish = publish;
    puzzled_job job = *real_job;
    job.host = &host;
    job.max_output = 64;

    read_by_patterns(&job, job.puzzle_size);
    size_t at_once = committed;
    read_by_patterns(&job, 1 + (uint8_t)job.puzzle[0] / 4);
    REQUIRE(committed == at_once);

    json_t *record = NULL;
    error_text why;
    committed = 0;
    if (record_read(job.puzzle, job.puzzle_size, 1, &record, &why) >= RECORD_IN_PROGRESS)
        record_apply(record, &job, PUZZLED_SENSE_UNKNOWN, true);
    json_decref(record);
    REQUIRE(committed <= job.max_output);
    return PUZZLED_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const puzzled_plugin plugin = {
        .abi = PUZZLED_ABI, .name = "program", .version = "1", .solve = solve};
    if (size > 0)
        call_plugin(&plugin, &(call){.puzzle = (const char *)data, .puzzle_size = size});
    return 0;
}

/* test-plugin: tries a plugin in a private daemon. */
#include "commands.h"
#include "exam.h"
#include "job.h"

#include <stdlib.h>
#include <string.h>

typedef Puzzled__V1__ListPluginsReply listing;

enum { MOST_PUZZLE_BYTES = 128 << 20 }; /* as the private daemon has it */

/* The test for leaks comes early, so that the later ones know of a leak. */
static const struct test {
    const char *key, *title;
    void (*run)(exam *self);
} tests[] = {
    {"example", "solves its example", test_example},
    {"repeat", "gives the same answer twice", test_repeat},
    {"leaks", "does not leak", test_leaks},
    {"check", "passes its own check", test_check},
    {"check_rejects", "tells a wrong answer", test_check_rejects},
    {"generate", "solves what it generates", test_generate},
    {"independent", "forgets earlier jobs", test_independent},
    {"empty", "survives empty input", test_empty},
    {"cut_off", "survives cut-off input", test_cut_off},
    {"scrambled", "survives scrambled input", test_scrambled},
    {"formats", "survives each of its formats", test_formats},
    {"options", "survives odd values of its options", test_options},
    {"repeat_later", "still gives the same answer", test_repeat},
    {"publish", "publishes right answers", test_publish},
    {"resume", "resumes from a checkpoint", test_resume},
    {"should_stop", "asks whether to stop", test_should_stop},
    {"sandbox", "keeps to the sandbox", test_sandbox},
};

/* A refusal comes first, since a bundled plugin may have the same name. */
static const Puzzled__V1__PluginInfo *find_plugin(const listing *all, stage *trial, finding *found)
{
    const char *reason = "the daemon does not list it; a NAME.conf needs a command or a NAME.so";
    const char *file = basename(trial->file);
    bool is_refused = false;
    for (size_t i = 0; i < all->n_unused_files && !is_refused; i++) {
        const Puzzled__V1__UnusedFile *unused = all->unused_files[i];
        is_refused = strncmp(unused->file, trial->folder, strlen(trial->folder)) == 0;
        if (is_refused) {
            reason = unused->reason;
            file = basename(unused->file);
        }
    }
    for (size_t i = 0; i < all->n_plugins && !is_refused; i++)
        if (strcmp(all->plugins[i]->name, trial->name) == 0)
            return all->plugins[i];
    finding_set(found, VERDICT_FAILED, NULL, "%s: %s", file, reason);
    found->printout = stage_take_printout(trial);
    if (*trial->denied)
        found->advice = SANDBOX_ADVICE;
    return NULL;
}

static exit_status examine(stage *trial, const listing *all, const arguments *args, const job *own)
{
    exam sitting = {.stage = trial, .timeout_ms = args->timeout_ms};
    sitting.plugin = find_plugin(all, trial, &sitting.found);
    finding_report(&sitting.found, "load", "loads", trial->daemon.json);
    if (!sitting.plugin)
        return EXIT_NO;
    if (!sitting.timeout_ms)
        sitting.timeout_ms = sitting.plugin->settings->timeout_ms;
    sitting.long_job = own->request;
    sitting.long_job.plugin = sitting.plugin->name;
    sitting.long_job.timeout_ms = sitting.timeout_ms;

    bool failed = false;
    for (size_t i = 0; i < sizeof tests / sizeof *tests; i++) {
        exam_begin_test(&sitting);
        tests[i].run(&sitting);
        failed |= sitting.found.verdict == VERDICT_FAILED;
        finding_report(&sitting.found, tests[i].key, tests[i].title, trial->daemon.json);
    }
    puzzled_client_reply_destroy(sitting.solved);
    puzzled_client_reply_destroy(sitting.unbroken);
    return failed ? EXIT_NO : EXIT_OK;
}

static exit_status test_plugin(const arguments *args, const job *own)
{
    stage trial;
    listing *all = NULL;
    exit_status status =
        stage_open(&trial, args->operands.items[0], !(args->given & FLAG_UNCONFINED));
    trial.daemon.json = args->given & FLAG_JSON;
    if (status == EXIT_OK)
        all = session_ask(&trial.daemon, PUZZLED_CLIENT_LIST_PLUGINS,
                          &puzzled__v1__list_plugins_reply__descriptor, &status);
    if (all) {
        status = examine(&trial, all, args, own);
        protobuf_c_message_free_unpacked(&all->base, NULL);
    }
    stage_close(&trial);
    return status;
}

exit_status command_test_plugin(const arguments *args)
{
    job own = {job_request(PUZZLED_CLIENT_SOLVE, args),
               .about.puzzle_file = args->operands.items[1]};
    flag_set for_puzzle = args->given & (FLAG_OPTION | FLAG_FEWEST | FLAG_FILE);
    if (for_puzzle && !own.about.puzzle_file)
        return complain(EXIT_USAGE, "--%s is for a PUZZLE, and there is none",
                        flag_name(for_puzzle));
    further_files further = {args->files};
    job_read_files(&own, &further, MOST_PUZZLE_BYTES);
    exit_status status =
        own.refusal ? complain(EXIT_USAGE, "%s", own.complaint) : test_plugin(args, &own);
    job_close(&own);
    further_files_close(&further);
    return status;
}

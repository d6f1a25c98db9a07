/* test-plugin: tries a plugin's file in a private daemon. */
#include "commands.h"
#include "exam.h"
#include "stage.h"

#include <stdlib.h>
#include <string.h>

typedef Puzzled__V1__ListPluginsReply listing;

enum { DEFAULT_TIMEOUT_MS = 5000 };

static const struct test {
    const char *key, *title;
    bool (*run)(exam *self, finding *found);
} tests[] = {
    {"example", "solves its example", exam_example},
    {"repeat", "gives the same answer twice", exam_repeat},
    {"check", "passes its own check", exam_check},
    {"generate", "solves what it generates", exam_generate},
    {"empty", "survives empty input", exam_empty},
    {"cut_off", "survives cut-off input", exam_cut_off},
    {"scrambled", "survives scrambled input", exam_scrambled},
    {"repeat_later", "still gives the same answer", exam_repeat},
};

/* Returns whether the test failed. */
static bool conclude(stage *trial, finding *found, const char *key, const char *title)
{
    bool failed = found->verdict == VERDICT_FAILED;
    char *printout = stage_take_printout(trial);
    if (failed && *printout)
        found->printout = printout;
    else
        free(printout);
    finding_report(found, key, title, trial->daemon.json);
    return failed;
}

/* By its file, since a bundled plugin may have the same name. */
static const Puzzled__V1__PluginInfo *find_plugin(const listing *all, const stage *trial,
                                                  finding *found)
{
    for (size_t i = 0; i < all->n_plugins; i++)
        if (strcmp(all->plugins[i]->file, trial->link) == 0)
            return all->plugins[i];
    const char *reason = "the daemon does not list it";
    for (size_t i = 0; i < all->n_unused_files; i++)
        if (strcmp(all->unused_files[i]->file, trial->link) == 0)
            reason = all->unused_files[i]->reason;
    finding_fail(found, NULL, "%s", reason);
    return NULL;
}

static exit_status examine(stage *trial, const listing *all, const arguments *args)
{
    finding loading = {0};
    exam sitting = {.client = trial->daemon.client,
                    .plugin = find_plugin(all, trial, &loading),
                    .file = args->operands.items[0],
                    .timeout_ms = args->timeout_ms ? args->timeout_ms : DEFAULT_TIMEOUT_MS};
    bool failed = conclude(trial, &loading, "load", "loads");
    for (size_t i = 0; sitting.plugin && i < sizeof tests / sizeof *tests; i++) {
        finding found = {0};
        tests[i].run(&sitting, &found);
        failed |= conclude(trial, &found, tests[i].key, tests[i].title);
    }
    exam_release(&sitting);
    return failed ? EXIT_NO : EXIT_OK;
}

exit_status command_test_plugin(const arguments *args)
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
        status = examine(&trial, all, args);
        protobuf_c_message_free_unpacked(&all->base, NULL);
    }
    stage_close(&trial);
    return status;
}

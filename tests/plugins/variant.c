/*
 * A plugin that the tests compile with plain cc, in many versions and with one flaw at a time:
 * -DNAME='"x"' -DVERSION='"2"' -DFLAW='"init hangs"'.
 *
 * It answers "VERSION PUZZLE". For the puzzle "wait PATH" it first waits for that file to exist.
 * Its init does the same for a file that $PUZZLED_TEST_GATE names.
 */
#include <puzzled/plugin.h>

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef NAME
#define NAME "variant"
#endif
#ifndef VERSION
#define VERSION "1"
#endif
#ifndef FLAW
#define FLAW ""
#endif

static bool has(const char *flaw)
{
    return strcmp(FLAW, flaw) == 0;
}

/* Acts out the flaws "PLACE crashes", "PLACE exits" and "PLACE hangs". */
static void pass(const char *place)
{
    char where[64] = "", what[16] = "";
    if (sscanf(FLAW, "%63s %15s", where, what) != 2 || strcmp(where, place) != 0)
        return;
    if (strcmp(what, "crashes") == 0) {
        puts("last words");
        signal(SIGSEGV, SIG_DFL); /* under a sanitizer too */
        raise(SIGSEGV);
    }
    if (strcmp(what, "exits") == 0)
        _exit(7);
    while (strcmp(what, "hangs") == 0)
        pause();
}

__attribute__((constructor)) static void construct(void)
{
    pass("constructor");
}

static puzzled_outcome init(const puzzled_setup *setup)
{
    char path[4096];
    pass("init");
    for (const char *gate = getenv("PUZZLED_TEST_GATE"); gate && access(gate, F_OK) != 0;)
        usleep(2000);
    snprintf(path, sizeof path, "%s/table", setup->data_dir);
    if (has("needs data") && access(path, R_OK) != 0)
        return setup->host->fail(NULL, PUZZLED_FAILED, "cannot read %s", path);
    if (has("needs to write") && !freopen("/dev/full", "w", stdout))
        return setup->host->fail(NULL, PUZZLED_FAILED, "cannot write a file");
    return PUZZLED_OK;
}

static void fini(void)
{
    puts("fini of " VERSION);
}

static const char example[] = "an example\n";

static void pass_by_input(const puzzled_job *job)
{
    if (job->puzzle_size == 0)
        pass("empty");
    else if (memcmp(job->puzzle, example, job->puzzle_size < 11 ? job->puzzle_size : 11) != 0)
        pass("scrambled");
    else if (job->puzzle_size < strlen(example))
        pass("cut-off");
}

static puzzled_outcome solve(const puzzled_job *job)
{
    static int jobs;
    jobs++;
    pass_by_input(job);
    if (has("example is invalid") || strcmp(job->puzzle, "bad") == 0)
        return job->host->fail(job, PUZZLED_INVALID_INPUT, "no such puzzle");
    if (strncmp(job->puzzle, "wait ", 5) == 0) {
        job->host->log_line("waiting");
        while (access(job->puzzle + 5, F_OK) != 0)
            usleep(2000);
    }
    job->host->print(job, "%s %s", VERSION, job->puzzle);
    if (has("counts jobs") || (has("wears out") && jobs > 100))
        job->host->print(job, " %d", jobs);
    return PUZZLED_OK;
}

static puzzled_outcome check(const puzzled_job *job)
{
    if (job->answer_size == 0)
        pass("empty-answer");
    bool is_right = strncmp(job->answer, VERSION " ", strlen(VERSION " ")) == 0;
    return is_right && !has("check rejects") ? PUZZLED_OK : PUZZLED_WRONG_ANSWER;
}

static puzzled_outcome generate(const puzzled_job *job)
{
    job->host->print(job, "%s", has("generates nonsense") ? "bad" : example);
    return PUZZLED_OK;
}

static void spoil(puzzled_plugin *plugin)
{
    static const puzzled_option twice[] = {{"size"}, {"size"}, {NULL}};
    static const puzzled_format shouting[] = {{"TEXT", PUZZLED_FORMAT_READ}, {NULL}};
    if (has("no abi"))
        plugin->abi = (puzzled_abi){0};
    if (has("next major"))
        plugin->abi.major++;
    if (has("short plugin"))
        plugin->abi.plugin_size = offsetof(puzzled_plugin, solve);
    if (has("short option"))
        plugin->abi.option_size = sizeof(char *);
    if (has("no name"))
        plugin->name = NULL;
    if (has("no version"))
        plugin->version = NULL;
    if (has("no solve"))
        plugin->solve = NULL;
    if (has("option twice"))
        plugin->options = twice;
    if (has("bad format name"))
        plugin->formats = shouting;
    if (has("latin-1 summary"))
        plugin->summary = "caf\xe9";
    if (has("only solve"))
        *plugin = (puzzled_plugin){PUZZLED_ABI, NAME, VERSION, .solve = solve};
}

const puzzled_plugin *puzzled_plugin_entry(void)
{
    static puzzled_plugin plugin = {
        .abi = PUZZLED_ABI,
        .name = NAME,
        .version = VERSION,
        .example = example,
        .solve = solve,
        .check = check,
        .generate = generate,
        .init = init,
        .fini = fini,
    };
    pass("entry");
    spoil(&plugin);
    return has("no vtable") ? NULL : &plugin;
}

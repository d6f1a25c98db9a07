/* puzzled-run: one job in one process, with no daemon and no sandbox, for gdb and valgrind. */

#include "base/alloc.h"
#include "base/amount.h"
#include "crash/crash_file.h"
#include "host/example.h"
#include "host/solo.h"
#include "run/checkpoint_file.h"
#include "run/local_plugin.h"
#include "run/printer.h"

#include <err.h>
#include <fnmatch.h>
#include <getopt.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_FILE_SIZE ((size_t)2000 << 20) /* the most that a daemon can be told to take */

static const char usage[] =
    "Usage: puzzled-run [OPTION]... PLUGIN [PUZZLE]\n"
    "  or:  puzzled-run --replay FILE [PLUGIN]\n"
    "Run one job in this process, with no daemon and no sandbox, say under gdb or valgrind.\n"
    "PLUGIN is NAME.so, or the NAME.conf of a program.\n"
    "With no PUZZLE, or with -, read standard input.\n"
    "\n"
    "      --example             use the plugin's own example as the puzzle\n"
    "      --check ANSWER        check the answer in this file\n"
    "      --generate            generate a puzzle\n"
    "      --seed N              the seed for --generate (default 0)\n"
    "      --format F            the puzzle's format\n"
    "      --to F                the output's format\n"
    "      --answer-format F     the answer's format\n"
    "  -o, --option KEY=VALUE    an option of the plugin; repeatable\n"
    "      --file PATH           a further input, such as a model's data; repeatable\n"
    "      --follow              print each answer that the plugin publishes\n"
    "      --checkpoint FILE     resume from FILE if it is there, and save checkpoints to it:\n"
    "                            at each checkpoint_interval, at the timeout and at Ctrl-C\n"
    "      --timeout SECONDS     ask the plugin to stop after this long\n"
    "      --replay FILE         run the job that a daemon saved after a crash\n"
    "      --settings FILE       use these settings, not the NAME.conf beside the plugin\n"
    "      --state DIR           give the plugin the cache folder DIR/cache/NAME\n"
    "  -h, --help                print this help\n"
    "      --version             print the version\n";

typedef struct request {
    local_plugin plugin;
    const char *puzzle_file, *answer_file, *replay_file, *checkpoint_file;
    bool use_example, describes_job, has_timeout, follows;
    nanos timeout;
    job_input parts;
    job_lists lists;
    const char *file_paths[JOB_MAX_FILES];
    crash_file crash;
    char *inputs[2]; /* the files that the parts point into */
} request;

/* The arguments must stay as they are, in case the program has to start again. */
static void add_option(request *self, const char *argument)
{
    char *pair = must(strdup(argument)), *equals = strchr(pair, '=');
    if (!equals || self->parts.option_count == JOB_MAX_OPTIONS)
        errx(EXIT_BAD_INPUT, "-o takes KEY=VALUE, up to %d times", JOB_MAX_OPTIONS);
    *equals = '\0';
    self->lists.options[2 * self->parts.option_count] = pair;
    self->lists.options[2 * self->parts.option_count++ + 1] = equals + 1;
    self->parts.options = self->lists.options;
}

static void take_flag(request *self, int flag)
{
    switch (flag) {
    case 'e':
        self->use_example = true;
        break;
    case 'c':
        self->parts.call = JOB_CHECK;
        self->answer_file = optarg;
        break;
    case 'g':
        self->parts.call = JOB_GENERATE;
        break;
    case 's':
        if (!parse_count(optarg, 10, &self->parts.seed))
            errx(EXIT_BAD_INPUT, "--seed takes a whole number");
        break;
    case 'f':
        self->parts.format = optarg;
        break;
    case 't':
        self->parts.output_format = optarg;
        break;
    case 'a':
        self->parts.answer_format = optarg;
        break;
    case 'o':
        add_option(self, optarg);
        break;
    case 'i':
        if (self->parts.file_count == JOB_MAX_FILES)
            errx(EXIT_BAD_INPUT, "a job may have %d files", JOB_MAX_FILES);
        self->file_paths[self->parts.file_count++] = optarg;
        break;
    case 'F':
        self->follows = true;
        break;
    case 'C':
        self->checkpoint_file = optarg;
        break;
    case 'r':
        self->replay_file = optarg;
        break;
    case 'S':
        self->plugin.settings_file = optarg;
        break;
    case 'D':
        self->plugin.state_dir = optarg;
        break;
    case 'T':
        self->has_timeout = true;
        if (!parse_seconds(optarg, &self->timeout))
            errx(EXIT_BAD_INPUT, "--timeout takes seconds, such as 2 or 0.5");
        break;
    case 'h':
        fputs(usage, stdout);
        exit(0);
    case 'v':
        puts("puzzled-run " PUZZLED_VERSION);
        exit(0);
    default:
        errx(EXIT_BAD_INPUT, "see puzzled-run --help");
    }
}

static void read_arguments(request *self, int argc, char **argv)
{
    static const struct option flags[] = {
        {"example", no_argument, NULL, 'e'},
        {"check", required_argument, NULL, 'c'},
        {"generate", no_argument, NULL, 'g'},
        {"seed", required_argument, NULL, 's'},
        {"format", required_argument, NULL, 'f'},
        {"to", required_argument, NULL, 't'},
        {"answer-format", required_argument, NULL, 'a'},
        {"option", required_argument, NULL, 'o'},
        {"file", required_argument, NULL, 'i'},
        {"follow", no_argument, NULL, 'F'},
        {"checkpoint", required_argument, NULL, 'C'},
        {"timeout", required_argument, NULL, 'T'},
        {"replay", required_argument, NULL, 'r'},
        {"settings", required_argument, NULL, 'S'},
        {"state", required_argument, NULL, 'D'},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'v'},
        {NULL},
    };
    for (int flag; (flag = getopt_long(argc, argv, "o:h", flags, NULL)) != -1;) {
        take_flag(self, flag);
        self->describes_job |= !strchr("rSDTFC", flag);
    }
    int operands = argc - optind;
    self->plugin.file = argv[optind];
    self->puzzle_file = operands == 2 ? argv[optind + 1] : "-";
    if (self->replay_file && (self->describes_job || operands > 1))
        errx(EXIT_BAD_INPUT, "--replay takes the whole job from its file; give at most a plugin");
    if (!self->replay_file && (operands < 1 || operands > 2))
        errx(EXIT_BAD_INPUT, "give a plugin file and at most one puzzle; see puzzled-run --help");
    if ((operands == 2) + self->use_example + (self->parts.call == JOB_GENERATE) > 1)
        errx(EXIT_BAD_INPUT, "give only one of a puzzle, --example and --generate");
    if (self->parts.file_count > 0 && self->parts.call != JOB_SOLVE)
        errx(EXIT_BAD_INPUT, "--file is only for solving");
}

static char *read_input(const char *path, size_t *size)
{
    char *content = local_read_file(path, MAX_FILE_SIZE, size);
    if (!content)
        err(EXIT_BAD_INPUT, "%s", path);
    return content;
}

/* The plugin that the command line names takes the place of the one that crashed. */
static void read_crash(request *self)
{
    size_t size;
    error_text why;
    self->inputs[0] = read_input(self->replay_file, &size);
    if (!crash_file_read(&self->crash, self->inputs[0], size, &why))
        errx(EXIT_BAD_INPUT, "%s: %s", self->replay_file, why.chars);
    self->parts = self->crash.job;
    if (self->plugin.file)
        return;
    self->plugin.file = self->crash.plugin;
    if (!self->plugin.settings_file && self->crash.settings && *self->crash.settings)
        self->plugin.settings_file = self->crash.settings;
}

static void warn_if_replaced(const crash_file *crash)
{
    if (fnmatch("*.so", crash->plugin, 0) != 0)
        return; /* the hash is not that of one file */
    size_t size;
    unsigned char hash[crypto_hash_sha256_BYTES];
    char hex[2 * sizeof hash + 1], *library = read_input(crash->plugin, &size);
    crypto_hash_sha256(hash, (const unsigned char *)library, size);
    if (strcmp(sodium_bin2hex(hex, sizeof hex, hash, sizeof hash), crash->sha256) != 0)
        warnx("warning: %s has changed since the crash", crash->plugin);
    free(library);
}

static void use_example(job_input *parts, const puzzled_plugin *plugin)
{
    if (!plugin->example)
        errx(EXIT_BAD_INPUT, "%s has no example", plugin->name);
    job_input example = example_as_job(plugin);
    parts->puzzle = example.puzzle;
    parts->puzzle_size = example.puzzle_size;
    if (!parts->format)
        parts->format = example.format;
}

static void read_files(request *self)
{
    job_input *parts = &self->parts;
    for (size_t i = 0; i < parts->file_count; i++) {
        puzzled_file *file = &self->lists.files[i];
        file->name = basename(self->file_paths[i]);
        file->data = read_input(self->file_paths[i], &file->size);
    }
    parts->files = self->lists.files;
    /* A puzzle may come from a file whose name no job could have. */
    job_input named = {.puzzle_name = basename(self->puzzle_file)};
    error_text why;
    if (strcmp(self->puzzle_file, "-") != 0 && job_input_check_names(&named, &why))
        parts->puzzle_name = named.puzzle_name;
    if (!job_input_check_names(parts, &why))
        errx(EXIT_BAD_INPUT, "%s", why.chars);
}

static void read_inputs(request *self, const puzzled_plugin *plugin)
{
    job_input *parts = &self->parts;
    if (self->use_example)
        use_example(parts, plugin);
    else if (parts->call != JOB_GENERATE)
        parts->puzzle = self->inputs[0] = read_input(self->puzzle_file, &parts->puzzle_size);
    if (self->answer_file)
        parts->answer = self->inputs[1] = read_input(self->answer_file, &parts->answer_size);
    if (parts->call == JOB_SOLVE)
        read_files(self);
}

int main(int argc, char **argv)
{
    static request job;
    static vtable table;
    read_arguments(&job, argc, argv);
    if (job.replay_file)
        read_crash(&job);

    error_text why;
    const plugin_settings *settings = local_plugin_prepare(&job.plugin, argv, &why);
    if (!settings)
        errx(EXIT_BAD_INPUT, "%s", why.chars);
    if (job.plugin.file == job.crash.plugin && job.crash.sha256)
        warn_if_replaced(&job.crash);
    printer_open();
    if (!local_plugin_load(&table, &why))
        errx(EXIT_BAD_INPUT, "%s: %s", job.plugin.file, why.chars);

    if (!job.replay_file)
        read_inputs(&job, &table.plugin);
    if (!job.replay_file && !job.has_timeout)
        job.timeout = settings->limits.timeout;
    solo_keeper keeper = {.on_answer = job.follows ? printer_show_answer : NULL};
    if (job.checkpoint_file)
        checkpoint_file_use(&keeper, job.checkpoint_file, settings->limits.checkpoint_interval);
    int status = printer_finish(solo_run_kept(&table, &job.parts, job.timeout, &keeper));
    if (table.plugin.fini)
        table.plugin.fini();
    return status;
}

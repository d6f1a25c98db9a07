/* puzzled-run: one job in one process, with no daemon and no sandbox, for gdb and valgrind. */

#include "base/alloc.h"
#include "base/amount.h"
#include "crash/crash_file.h"
#include "host/example.h"
#include "host/solo.h"
#include "local_plugin.h"

#include <err.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <getopt.h>
#include <inttypes.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_NO = 1, EXIT_BAD_INPUT = 2, EXIT_NO_ANSWER = 3 };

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
    "      --timeout SECONDS     ask the plugin to stop after this long\n"
    "      --replay FILE         run the job that a daemon saved after a crash\n"
    "      --settings FILE       use these settings, not the NAME.conf beside the plugin\n"
    "      --state DIR           give the plugin the cache folder DIR/cache/NAME\n"
    "  -h, --help                print this help\n"
    "      --version             print the version\n";

typedef struct request {
    local_plugin plugin;
    const char *puzzle_file, *answer_file, *replay_file;
    bool use_example, describes_job, has_timeout;
    nanos timeout;
    job_input parts;
    const char *options[2 * JOB_MAX_OPTIONS];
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
    self->options[2 * self->parts.option_count] = pair;
    self->options[2 * self->parts.option_count++ + 1] = equals + 1;
    self->parts.options = self->options;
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
        self->describes_job |= !strchr("rSDT", flag);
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

static void read_inputs(request *self, const puzzled_plugin *plugin)
{
    job_input *parts = &self->parts;
    if (self->use_example)
        use_example(parts, plugin);
    else if (parts->call != JOB_GENERATE)
        parts->puzzle = self->inputs[0] = read_input(self->puzzle_file, &parts->puzzle_size);
    if (self->answer_file)
        parts->answer = self->inputs[1] = read_input(self->answer_file, &parts->answer_size);
}

/* Sends what the plugin prints to the standard error, where its last lines are not lost if it
 * crashes, and returns the real standard output. */
static FILE *set_output_aside(void)
{
    FILE *output = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), "w");
    if (!output)
        err(EXIT_NO_ANSWER, "cannot use the standard output");
    dup2(STDERR_FILENO, STDOUT_FILENO);
    setlinebuf(stdout);
    return output;
}

/* Closes `output`. */
static int print_report(const report *result, FILE *output)
{
    const report_facts *facts = &result->facts;
    fflush(stdout);
    if (fwrite(result->data, 1, facts->data_size, output) != facts->data_size ||
        fclose(output) != 0)
        err(EXIT_NO_ANSWER, "cannot write the standard output");
    for (size_t i = 0; i < facts->warning_count; i++)
        warnx("warning: %s", result->warnings[i]);
    if (*result->message)
        warnx("%s", result->message);
    if (!outcome_has_result(facts->outcome))
        return facts->outcome <= PUZZLED_TOO_LARGE ? EXIT_BAD_INPUT : EXIT_NO_ANSWER;

    fprintf(stderr, "steps: %" PRIu64 "%s%s\n", facts->steps, facts->optimal ? ", optimal" : "",
            facts->stopped_early ? ", stopped early" : "");
    for (size_t i = 0; i < facts->detail_count; i++)
        fprintf(stderr, "%s: %s\n", result->details[i].key, result->details[i].value);
    return facts->outcome == PUZZLED_OK ? 0 : EXIT_NO;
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
    FILE *output = set_output_aside();
    if (!local_plugin_load(&table, &why))
        errx(EXIT_BAD_INPUT, "%s: %s", job.plugin.file, why.chars);

    if (!job.replay_file)
        read_inputs(&job, &table.plugin);
    if (!job.replay_file && !job.has_timeout)
        job.timeout = settings->limits.timeout;
    int status = print_report(solo_run(&table, &job.parts, job.timeout), output);
    if (table.plugin.fini)
        table.plugin.fini();
    return status;
}

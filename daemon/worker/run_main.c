/* puzzled-run: one job in one process, with no daemon and no sandbox, for gdb and valgrind. */

#include "base/amount.h"
#include "base/name.h"
#include "worker/loader.h"
#include "worker/solo.h"

#include <err.h>
#include <fcntl.h>
#include <getopt.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { EXIT_NO = 1, EXIT_BAD_INPUT = 2, EXIT_NO_ANSWER = 3 };

static const char usage[] =
    "Usage: puzzled-run [OPTION]... PLUGIN.so [PUZZLE]\n"
    "Run one job in this process, with no daemon and no sandbox, say under gdb or valgrind.\n"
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
    "  -h, --help                print this help\n"
    "      --version             print the version\n";

typedef struct request {
    const char *plugin_file, *puzzle_file, *answer_file;
    bool use_example;
    nanos timeout;
    job_input parts;
    const char *options[2 * JOB_MAX_OPTIONS];
} request;

static void add_option(request *self, char *pair)
{
    char *equals = strchr(pair, '=');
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
    case 'T':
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
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'v'},
        {NULL},
    };
    for (int flag; (flag = getopt_long(argc, argv, "o:h", flags, NULL)) != -1;)
        take_flag(self, flag);
    if (argc - optind < 1 || argc - optind > 2)
        errx(EXIT_BAD_INPUT, "give a plugin file and at most one puzzle; see puzzled-run --help");
    if ((argc - optind == 2) + self->use_example + (self->parts.call == JOB_GENERATE) > 1)
        errx(EXIT_BAD_INPUT, "give only one of a puzzle, --example and --generate");
    self->plugin_file = argv[optind];
    self->puzzle_file = argc - optind == 2 ? argv[optind + 1] : "-";
}

static void load(vtable *table, const char *file)
{
    static char data_dir[PATH_MAX];
    char path[PATH_MAX], cwd[PATH_MAX] = "", name[NAME_MAX_LENGTH + 1];
    if (!name_of_plugin_file(basename(file), name))
        errx(EXIT_BAD_INPUT, "%s: a plugin's file is NAME.so, where NAME is " NAME_RULE, file);
    if ((*file != '/' && !getcwd(cwd, sizeof cwd)) ||
        snprintf(path, sizeof path, "%s/%s", cwd, file + (*file == '/')) >= (int)sizeof path)
        errx(EXIT_BAD_INPUT, "%s: cannot make its path absolute", file);
    name_data_folder(memcpy(data_dir, path, strlen(path) + 1));

    _Atomic uint32_t stage;
    error_text why;
    if (!loader_load(table, path, name, data_dir, &stage, &why))
        errx(EXIT_BAD_INPUT, "%s: %s", file, why.chars);
}

static char *read_file(const char *path, size_t *size)
{
    char *content = NULL, block[BUFSIZ];
    FILE *in = strcmp(path, "-") == 0 ? stdin : fopen(path, "rbe");
    FILE *out = open_memstream(&content, size);
    for (size_t count; in && out && (count = fread(block, 1, sizeof block, in)) > 0;)
        fwrite(block, 1, count, out);
    if (!in || !out || ferror(in) || fclose(out) != 0)
        err(EXIT_BAD_INPUT, "%s", path);
    fclose(in);
    return content;
}

static void use_example(job_input *parts, const puzzled_plugin *plugin)
{
    if (!plugin->example)
        errx(EXIT_BAD_INPUT, "%s has no example", plugin->name);
    parts->puzzle = plugin->example;
    parts->puzzle_size = vtable_example_size(plugin);
    if (!parts->format)
        parts->format = plugin->example_format;
}

/* Returns the standard output, and sends what the plugin prints to the standard error instead. Its
 * last lines are not lost if it crashes. */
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
    FILE *output = set_output_aside();
    load(&table, job.plugin_file);

    char *puzzle = NULL, *answer = NULL;
    if (job.use_example)
        use_example(&job.parts, &table.plugin);
    else if (job.parts.call != JOB_GENERATE)
        job.parts.puzzle = puzzle = read_file(job.puzzle_file, &job.parts.puzzle_size);
    if (job.answer_file)
        job.parts.answer = answer = read_file(job.answer_file, &job.parts.answer_size);

    int status = print_report(solo_run(&table, &job.parts, job.timeout), output);
    if (table.plugin.fini)
        table.plugin.fini();
    free(puzzle);
    free(answer);
    return status;
}

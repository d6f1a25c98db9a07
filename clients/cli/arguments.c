#include "arguments.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    OPERAND = 1,     /* as getopt_long returns one */
    FIRST_FLAG = 256 /* and the flags in the table count from here */
};

#define KEPT_IN(field) offsetof(arguments, field)

static const struct flag {
    flag_set bit;
    char letter;
    const char *name;
    const char *value;
    const char *help;
    size_t kept_at; /* for a value that is kept as it is; take_flag reads the others */
} table[] = {
    {FLAG_TEXT, 0, "text", "PUZZLE", "the puzzle itself, instead of a FILE", KEPT_IN(text)},
    {FLAG_FILE, 0, "file", "PATH", "a further input, such as a model's data; repeatable"},
    {FLAG_FORMAT, 0, "format", "FORMAT", "the puzzle's format (default: recognise it)",
     KEPT_IN(format)},
    {FLAG_ANSWER_FORMAT, 0, "answer-format", "FORMAT", "the answer's (default: the puzzle's)",
     KEPT_IN(answer_format)},
    {FLAG_TO, 0, "to", "FORMAT", "the format to write", KEPT_IN(output_format)},
    {FLAG_OPTION, 'o', "option", "KEY=VALUE", "an option of the plugin; repeatable"},
    {FLAG_FEWEST, 0, "fewest", NULL, "the same as -o goal=fewest"},
    {FLAG_SEED, 0, "seed", "N", "the same seed gives the same puzzle (default: random)"},
    {FLAG_COUNT, 0, "count", "N", "how many, from consecutive seeds (default: 1)"},
    {FLAG_OUTPUT_DIR, 0, "output-dir", "DIR", "write each result to a file in this folder",
     KEPT_IN(output_dir)},
    {FLAG_WAIT, 0, "wait", NULL, "wait for the job to end"},
    {FLAG_BEST, 0, "best", NULL, "print the best answer so far of an unfinished job"},
    {FLAG_FOLLOW, 0, "follow", NULL, "print each better answer as it comes"},
    {FLAG_LOG, 0, "log", NULL, "show the solver's log on the standard error"},
    {FLAG_STOP_AT, 0, "stop-at", "VALUE", "end a job once its objective is this good"},
    {FLAG_STOP_STALLED, 0, "stop-stalled", "SECONDS",
     "end a job after so long with no better answer"},
    {FLAG_TIMEOUT, 0, "timeout", "SECONDS", "the time limit of each job (default: the plugin's)"},
    {FLAG_RUN_TIMEOUT, 0, "run-timeout", "SECONDS", "how long a job may run, without its waiting"},
    {FLAG_PRIORITY, 0, "priority", "LEVEL", PRIORITY_EXPECTED},
    {FLAG_TAG, 0, "tag", "TEXT", "your own label for the jobs", KEPT_IN(tag)},
    {FLAG_CLIENT, 0, "client", "NAME", "only the jobs of this client, as they are listed",
     KEPT_IN(client_name)},
    {FLAG_FINISHED, 0, "finished", NULL, "list the stored jobs whose results are kept"},
    {FLAG_LIMIT, 0, "limit", "N", "the most to list (default: 100)"},
    {FLAG_DETACH, 0, "detach", NULL, "store the job, and print its ticket for fetch"},
    {FLAG_IDEMPOTENCY_KEY, 0, "idempotency-key", "KEY", "with --detach, store the job only once",
     KEPT_IN(idempotency_key)},
    {FLAG_CHECK, 0, "check", "PLUGIN", "have this plugin judge every answer", KEPT_IN(checker)},
    {FLAG_CSV, 0, "csv", "FILE", "write a row for each run", KEPT_IN(csv_file)},
    {FLAG_PLOT, 0, "plot", "FILE.svg", "draw the files solved against time", KEPT_IN(plot_file)},
    {FLAG_SECONDS, 0, "seconds", "SECONDS", "how long to keep sending (default: 2)"},
    {FLAG_WINDOW, 0, "window", "N", "jobs in flight (default: 256, fewer for slow ones)"},
    {FLAG_PROGRAM, 0, "program", NULL, "start a program as a plugin, not a library in C"},
    {FLAG_RESIDENT, 0, "resident", NULL, "start a program in Python that stays between jobs"},
    {FLAG_UNCONFINED, 0, "unconfined", NULL, "run the plugin without the sandbox"},
    {FLAG_ENDPOINT, 0, "endpoint", "ENDPOINT", "where a daemon listens; repeatable"},
    {FLAG_LOCAL, 0, "local", NULL, "start a private daemon for this one command"},
    {FLAG_PLUGINS, 0, "plugins", "DIR", "with --local, a folder of plugins; repeatable"},
    {FLAG_KEY, 0, "key", "FILE", "this client's key, from keygen", KEPT_IN(key_file)},
    {FLAG_SERVER_KEY, 0, "server-key", "FILE", "the daemon's public key", KEPT_IN(server_key_file)},
    {FLAG_JSON, 0, "json", NULL, "print one JSON object a line"},
    {FLAG_HELP, 'h', "help", NULL, "show help, on a command if one is named"},
    {FLAG_VERSION, 0, "version", NULL, "show the version"},
};

enum { TABLE_SIZE = sizeof table / sizeof *table };

const char *flag_name(flag_set flags)
{
    for (size_t i = 0; i < TABLE_SIZE; i++)
        if (table[i].bit & flags)
            return table[i].name;
    return "";
}

void flags_describe(flag_set flags)
{
    for (size_t i = 0; i < TABLE_SIZE; i++) {
        if (!(table[i].bit & flags))
            continue;
        char letter[] = {'-', table[i].letter, ',', '\0'};
        int width = printf("  %3s --%s %s", table[i].letter ? letter : "", table[i].name,
                           table[i].value ? table[i].value : "");
        printf("%*s%s\n", 30 - width, "", table[i].help);
    }
}

bool parse_number(const char *text, uint64_t *number)
{
    char *end;
    errno = 0;
    *number = strtoull(text, &end, 10);
    return isdigit((unsigned char)*text) && !*end && !errno;
}

bool parse_duration(const char *text, uint32_t *millis)
{
    char *end;
    double seconds = strtod(text, &end);
    if (*end || !(seconds > 0 && seconds * 1000 <= UINT32_MAX))
        return false;
    *millis = (uint32_t)fmax(1, round(seconds * 1000));
    return true;
}

bool parse_priority(const char *text, puzzled_client_priority *priority)
{
    *priority = strcmp(text, "high") == 0  ? PUZZLED_PRIORITY_HIGH
                : strcmp(text, "low") == 0 ? PUZZLED_PRIORITY_LOW
                                           : PUZZLED_PRIORITY_NORMAL;
    return *priority != PUZZLED_PRIORITY_NORMAL || strcmp(text, "normal") == 0;
}

static exit_status expected(flag_set flag, const char *text, const char *what)
{
    return complain(EXIT_USAGE, "--%s: found '%s', expected %s", flag_name(flag), text, what);
}

static exit_status read_number(flag_set flag, const char *text, uint64_t least, uint64_t most,
                               uint64_t *number)
{
    if (parse_number(text, number) && *number >= least && *number <= most)
        return EXIT_OK;
    char range[80];
    snprintf(range, sizeof range, "a whole number from %" PRIu64 " to %" PRIu64, least, most);
    return expected(flag, text, range);
}

static exit_status read_seconds(flag_set flag, const char *text, uint32_t *millis)
{
    return parse_duration(text, millis) ? EXIT_OK : expected(flag, text, SECONDS_EXPECTED);
}

static exit_status read_real(flag_set flag, const char *text, double *number)
{
    char *end;
    *number = strtod(text, &end);
    return *text && !*end && isfinite(*number)
               ? EXIT_OK
               : expected(flag, text, "a number, such as 120 or -2.5");
}

static exit_status add_option(arguments *self, const char *text)
{
    const char *equals = strchr(text, '=');
    if (!equals || equals == text)
        return complain(EXIT_USAGE, "-o: found '%s', expected KEY=VALUE", text);
    char *key = allocated(strndup(text, (size_t)(equals - text)));
    self->options[self->option_count++] = (puzzled_client_pair){key, equals + 1};
    return EXIT_OK;
}

static void add_word(words *list, const char *word)
{
    list->items[list->count++] = word;
}

static void add_operand(arguments *self, const char *word)
{
    if (self->command)
        add_word(&self->operands, word);
    else
        self->command = word;
}

static exit_status take_flag(arguments *self, const struct flag *row, const char *value)
{
    flag_set flag = row->bit;
    self->given |= flag;
    if (row->kept_at)
        *(const char **)((char *)self + row->kept_at) = value;
    switch (flag) {
    case FLAG_OPTION:
        return add_option(self, value);
    case FLAG_FEWEST:
        return add_option(self, "goal=fewest");
    case FLAG_SEED:
        return read_number(flag, value, 0, UINT64_MAX, &self->seed);
    case FLAG_TIMEOUT:
        return read_seconds(flag, value, &self->timeout_ms);
    case FLAG_SECONDS:
        return read_seconds(flag, value, &self->duration_ms);
    case FLAG_WINDOW:
        return read_number(flag, value, 1, 1 << 20, &self->window);
    case FLAG_RUN_TIMEOUT:
        return read_seconds(flag, value, &self->run_timeout_ms);
    case FLAG_PRIORITY:
        return parse_priority(value, &self->priority) ? EXIT_OK
                                                      : expected(flag, value, PRIORITY_EXPECTED);
    case FLAG_COUNT:
        return read_number(flag, value, 1, UINT64_MAX, &self->count);
    case FLAG_LIMIT:
        return read_number(flag, value, 1, 10000, &self->limit);
    case FLAG_STOP_AT:
        return read_real(flag, value, &self->stop_at);
    case FLAG_STOP_STALLED:
        return read_seconds(flag, value, &self->stop_stalled_ms);
    case FLAG_FILE:
        add_word(&self->files, value);
        break;
    case FLAG_ENDPOINT:
        add_word(&self->endpoints, value);
        break;
    case FLAG_PLUGINS:
        add_word(&self->plugin_dirs, value);
        break;
    default:
        break;
    }
    return EXIT_OK;
}

static exit_status take(arguments *self, int code, const char *word)
{
    if (code == OPERAND) {
        add_operand(self, optarg);
        return EXIT_OK;
    }
    for (int i = 0; i < TABLE_SIZE; i++)
        if (code == FIRST_FLAG + i || code == table[i].letter)
            return take_flag(self, &table[i], optarg);
    if (code == ':')
        return complain(EXIT_USAGE, "%s needs a value", word);
    return complain(EXIT_USAGE, "unknown flag '%s'; see puzzlectl --help", word);
}

exit_status arguments_parse(arguments *self, int argc, char **argv)
{
    size_t most = (size_t)argc;
    *self = (arguments){.operands.items = allocated(calloc(most, sizeof(char *))),
                        .endpoints.items = allocated(calloc(most, sizeof(char *))),
                        .files.items = allocated(calloc(most, sizeof(char *))),
                        .plugin_dirs.items = allocated(calloc(most, sizeof(char *))),
                        .options = allocated(calloc(most, sizeof(puzzled_client_pair)))};
    struct option long_flags[TABLE_SIZE + 1] = {0};
    for (int i = 0; i < TABLE_SIZE; i++)
        long_flags[i] = (struct option){
            table[i].name, table[i].value ? required_argument : no_argument, NULL, FIRST_FLAG + i};

    for (;;) {
        const char *word = argv[optind];
        int code = getopt_long(argc, argv, "-:ho:", long_flags, NULL);
        if (code == -1)
            break;
        if (take(self, code, word) != EXIT_OK)
            return EXIT_USAGE;
    }
    while (optind < argc) /* those after "--" */
        add_operand(self, argv[optind++]);
    return EXIT_OK;
}

void arguments_close(arguments *self)
{
    for (size_t i = 0; i < self->option_count; i++)
        free((char *)self->options[i].key);
    free(self->options);
    free(self->operands.items);
    free(self->endpoints.items);
    free(self->files.items);
    free(self->plugin_dirs.items);
}

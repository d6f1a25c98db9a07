/* puzzlectl: the command line of puzzled. */
#include "commands.h"

#include <malloc.h>
#include <string.h>

typedef struct command {
    const char *name;
    const char *operands;
    size_t fewest_operands;
    size_t most_operands;
    flag_set flags; /* besides FLAGS_EVERYWHERE */
    const char *summary;
    const char *help; /* follows the summary in the command's own help */
    /* One of these. */
    exit_status (*run_with)(session *daemon, const arguments *args);
    exit_status (*run_alone)(const arguments *args);
} command;

#define FLAGS_OF_JOBS (FLAG_OPTION | FLAG_TIMEOUT | FLAG_RUN_TIMEOUT | FLAG_PRIORITY | FLAG_TAG)
#define FLAGS_TO_STOP (FLAG_STOP_AT | FLAG_STOP_STALLED)
#define FLAGS_TO_STORE (FLAG_DETACH | FLAG_IDEMPOTENCY_KEY)

static const command commands[] = {
    {"solve", "PLUGIN [FILE...]", 1, SIZE_MAX,
     FLAGS_OF_JOBS | FLAGS_TO_STORE | FLAG_FORMAT | FLAG_TO | FLAG_FEWEST | FLAG_OUTPUT_DIR |
         FLAG_TEXT | FLAG_FILE | FLAG_FOLLOW | FLAG_LOG | FLAGS_TO_STOP,
     "Solve puzzles",
     "No FILE, or -, is the standard input. Several files are solved side by side, and printed\n"
     "in order. Ctrl-C cancels, and prints the best answer so far if there is one.\n"
     "`puzzlectl plugins PLUGIN` lists the formats and options.\n",
     .run_with = command_solve},
    {"check", "PLUGIN PUZZLE ANSWER", 3, 3,
     FLAGS_OF_JOBS | FLAGS_TO_STORE | FLAG_FORMAT | FLAG_ANSWER_FORMAT, "Judge an answer",
     "Exits with 0 if it is right, and 1 if it is wrong. One file may be -, the standard input.\n",
     .run_with = command_check},
    {"generate", "PLUGIN", 1, 1,
     FLAGS_OF_JOBS | FLAGS_TO_STORE | FLAG_TO | FLAG_SEED | FLAG_COUNT | FLAG_OUTPUT_DIR,
     "Make solvable puzzles", "`puzzlectl plugins PLUGIN` lists the formats and options.\n",
     .run_with = command_generate},
    {"batch", "[FILE]", 0, 1,
     FLAGS_OF_JOBS | FLAGS_TO_STOP | FLAG_DETACH | FLAG_FORMAT | FLAG_ANSWER_FORMAT | FLAG_TO |
         FLAG_FEWEST,
     "Run a job for each line of JSON",
     "No FILE, or -, is the standard input. It prints a JSON record for each line, in order.\n"
     "A line is an object such as {\"plugin\": \"lightsoff\", \"puzzle\": \"10\\n01\\n\", \"id\": "
     "1}.\n"
     "Its other fields are call (solve, check or generate), answer, puzzle_base64, answer_base64,\n"
     "seed, format, answer_format, to, options, timeout, run_timeout, priority, tag and\n"
     "puzzle_name. The flags hold for each line that does not say otherwise.\n",
     .run_with = command_batch},
    {"compare", "PLUGIN,... FILE...", 2, SIZE_MAX,
     FLAG_RUN_TIMEOUT | FLAG_OPTION | FLAG_FEWEST | FLAG_FORMAT | FLAG_FILE | FLAG_PRIORITY |
         FLAG_TAG | FLAG_CHECK | FLAG_CSV | FLAG_PLOT,
     "Run several solvers on the same files",
     "It needs --run-timeout. It prints a row for each plugin, also after Ctrl-C, and exits with "
     "1\n"
     "if two contradict each other or --check rejects an answer. A plugin gets those options\n"
     "that it declares.\n",
     .run_with = command_compare},
    {"fetch", "[TICKET...]", 0, SIZE_MAX,
     FLAG_WAIT | FLAG_BEST | FLAG_FOLLOW | FLAG_LOG | FLAG_TIMEOUT | FLAG_TAG | FLAG_OUTPUT_DIR,
     "Print the answers of stored jobs",
     "Name the jobs by their tickets, or by --tag. Exits with 3 while one is unfinished.\n"
     "--follow waits too. Here --timeout bounds the wait, and neither it nor Ctrl-C ends a job.\n",
     .run_with = command_fetch},
    {"jobs", "", 0, 0, FLAG_TAG | FLAG_CLIENT | FLAG_FINISHED | FLAG_LIMIT, "List jobs",
     "Running jobs come first. Only an admin sees the jobs of other users or keys.\n",
     .run_with = command_jobs},
    {"kill", "[NUMBER|TICKET...]", 0, SIZE_MAX, FLAG_TAG | FLAG_CLIENT, "End jobs",
     "Ends the jobs that match all that is given, and exits with 1 if there are none.\n",
     .run_with = command_kill},
    {"plugins", "[NAME]", 0, 1, 0, "List the plugins, or show one's manual",
     "The list also names each file that does not serve, and says why.\n",
     .run_with = command_plugins},
    {"schema", "NAME", 1, 1, 0, "Print a plugin's .proto file",
     "It defines the messages of the plugin's format `proto`.\n", .run_with = command_schema},
    {"stats", "", 0, 0, 0, "Show the daemon's counters", "They count from the daemon's start.\n",
     .run_with = command_stats},
    {"ping", "", 0, 0, 0, "Show the daemon's version and limits",
     "Exits with 3 if no daemon answers.\n", .run_with = command_ping},
    {"reload", "[NAME]", 0, 1, 0, "Make the daemon scan its plugin folders",
     "Waits until every changed file serves or is refused, and then lists the plugins.\n"
     "With NAME it shows that plugin alone, and exits with 1 if its files are refused.\n",
     .run_with = command_reload},
    {"rollback", "NAME", 1, 1, 0, "Serve a plugin's version before this one",
     "That version serves until the plugin's files change. A second rollback undoes the first.\n"
     "It is for admins.\n",
     .run_with = command_rollback},
    {"bench", "PLUGIN FILE", 2, 2,
     FLAGS_OF_JOBS | FLAG_FORMAT | FLAG_TO | FLAG_FEWEST | FLAG_SECONDS | FLAG_WINDOW,
     "Measure jobs a second and round trips",
     "Solves one puzzle over and over, and stops at the first job that fails.\n",
     .run_with = command_bench},
    {"keygen", "NAME", 1, 1, 0, "Make a key pair for a client or a daemon",
     "Writes the public NAME.key and the private NAME.key_secret, and never overwrites either.\n",
     .run_alone = command_keygen},
    {"recipe", "[NAME]", 0, 1, 0, "List ready settings for known solvers, or print one",
     "Save one as NAME.conf in a plugin folder. The solver itself must be installed.\n",
     .run_alone = command_recipe},
    {"new-plugin", "NAME", 1, 1, FLAG_PROGRAM | FLAG_RESIDENT, "Start a plugin of your own",
     "Makes the folder NAME, with a working NAME.c and its CMakeLists.txt, or with --program or\n"
     "--resident a NAME.conf and a script. It never overwrites.\n",
     .run_alone = command_new_plugin},
    {"test-plugin", "FILE [PUZZLE]", 1, 2,
     FLAG_OPTION | FLAG_FEWEST | FLAG_FILE | FLAG_TIMEOUT | FLAG_UNCONFINED, "Try out a plugin",
     "FILE is NAME.so, or a program's NAME.conf. Tests it in a private daemon, with good and with\n"
     "damaged input, and exits with 1 if a test fails. A PUZZLE that takes a few seconds, with "
     "its\n"
     "options and files, serves to try publishing, and resuming from a checkpoint. Each job has\n"
     "5 seconds, unless NAME.conf or --timeout says otherwise.\n",
     .run_alone = command_test_plugin},
};

enum { COMMAND_COUNT = sizeof commands / sizeof *commands };

static void describe_common_flags(void)
{
    puts("\nFlags of every command:");
    flags_describe(FLAGS_EVERYWHERE);
    puts("\nThe endpoint defaults to $PUZZLED_ENDPOINT, or " PUZZLED_CLIENT_DEFAULT_ENDPOINT ".\n"
         "Exit status: 0 yes, 1 a definite no, 2 bad input or usage, 3 no verdict.");
}

static exit_status show_commands(void)
{
    puts("Usage: puzzlectl COMMAND [FLAG...]\n\nCommands:");
    for (const command *next = commands; next < commands + COMMAND_COUNT; next++) {
        int width = printf("  %s %s", next->name, next->operands);
        printf("%*s%s\n", 30 - width, "", next->summary);
    }
    describe_common_flags();
    return EXIT_OK;
}

static exit_status show_help(const command *self)
{
    printf("Usage: puzzlectl %s%s%s [FLAG...]\n\n%s.\n%s", self->name, *self->operands ? " " : "",
           self->operands, self->summary, self->help);
    if (self->flags) {
        puts("\nFlags:");
        flags_describe(self->flags);
    }
    describe_common_flags();
    return EXIT_OK;
}

static exit_status run(const command *self, const arguments *args)
{
    flag_set foreign = args->given & ~(self->flags | FLAGS_EVERYWHERE);
    if (foreign)
        return complain(EXIT_USAGE, "%s does not take --%s; see puzzlectl %s --help", self->name,
                        flag_name(foreign), self->name);
    if (args->operands.count < self->fewest_operands || args->operands.count > self->most_operands)
        return complain(EXIT_USAGE, "%s takes %s; see puzzlectl %s --help", self->name,
                        *self->operands ? self->operands : "no operands", self->name);
    if (self->run_alone)
        return self->run_alone(args);

    session daemon;
    exit_status status = session_open(&daemon, args);
    if (status == EXIT_OK)
        status = self->run_with(&daemon, args);
    session_close(&daemon);
    return status;
}

static exit_status obey(const arguments *args)
{
    if (args->given & FLAG_VERSION) {
        puts("puzzlectl " PUZZLED_VERSION);
        return EXIT_OK;
    }
    const char *name = args->command;
    bool wants_help = args->given & FLAG_HELP;
    if (name && strcmp(name, "help") == 0) {
        name = args->operands.items[0];
        wants_help = true;
    }
    if (!name)
        return wants_help ? show_commands()
                          : complain(EXIT_USAGE, "no command; see puzzlectl --help");
    for (const command *next = commands; next < commands + COMMAND_COUNT; next++)
        if (strcmp(next->name, name) == 0)
            return wants_help ? show_help(next) : run(next, args);
    return complain(EXIT_USAGE, "unknown command '%s'; see puzzlectl --help", name);
}

int main(int argc, char **argv)
{
    /* Each batch of replies would otherwise grow the heap, and then give it back. */
    mallopt(M_TRIM_THRESHOLD, 16 << 20);
    console_open();
    arguments args;
    exit_status status = arguments_parse(&args, argc, argv);
    if (status == EXIT_OK)
        status = obey(&args);
    arguments_close(&args);
    return (int)(console_flush() == EXIT_OK ? status : EXIT_TROUBLE);
}

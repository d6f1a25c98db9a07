/* A plugin that does what its puzzle says: a command, then perhaps a space and an argument. Most
 * commands are ways to misbehave. */

#include <puzzled/plugin.h>

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define COMMAND(name)                                                                              \
    static puzzled_outcome name(__attribute__((unused)) const puzzled_job *job,                    \
                                __attribute__((unused)) const char *argument)

static volatile bool forever = true;
static char *volatile nowhere;
static char *volatile hoard;

static long number(const char *argument)
{
    return strtol(argument, NULL, 10);
}

COMMAND(echo)
{
    job->host->write(job, argument, job->puzzle_size - (size_t)(argument - job->puzzle));
    return PUZZLED_OK;
}

/* So many milliseconds, deaf to should_stop. */
COMMAND(sleep_for)
{
    usleep((useconds_t)number(argument) * 1000);
    return echo(job, argument);
}

/* Runs until there is a file at this path, deaf to should_stop. */
COMMAND(await_file)
{
    job->host->progress(job, -1, "waiting");
    while (access(argument, F_OK) != 0)
        usleep(1000);
    return echo(job, argument);
}

COMMAND(write_bytes)
{
    size_t size = (size_t)number(argument);
    memset(job->host->reserve(job, size), 'x', size);
    job->host->commit(job, size);
    return PUZZLED_OK;
}

COMMAND(tell_pid)
{
    job->host->print(job, "%d", getpid());
    return PUZZLED_OK;
}

COMMAND(return_outcome)
{
    return (puzzled_outcome)number(argument);
}

/* Runs until it is asked to stop, and then has no answer. Any argument says why. */
COMMAND(patient)
{
    for (int round = 0; !job->host->should_stop(job); round++) {
        job->host->search_progress(job, 1 - 1.0 / (round + 1), 7, 5, "round %d", round);
        usleep(1000);
    }
    return *argument ? job->host->fail(job, PUZZLED_STOPPED, "%s", argument) : PUZZLED_STOPPED;
}

/* The same, but it has one. */
COMMAND(anytime)
{
    patient(job, argument);
    job->host->print(job, "best so far\n");
    return PUZZLED_OK;
}

/* Computes for so many milliseconds of CPU time, and then echoes, unless it is asked to stop. */
COMMAND(burn)
{
    clock_t end = clock() + number(argument) * (CLOCKS_PER_SEC / 1000);
    job->host->progress(job, -1, "burning");
    while (clock() < end)
        if (job->host->should_stop(job))
            return PUZZLED_STOPPED;
    return echo(job, argument);
}

COMMAND(spin)
{
    job->host->progress(job, -1, "spinning");
    while (forever)
        continue;
    return PUZZLED_FAILED;
}

COMMAND(deaf)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    return spin(job, argument);
}

__attribute__((no_sanitize("undefined"))) COMMAND(segfault)
{
    *nowhere = 0;
    return PUZZLED_FAILED;
}

COMMAND(call_raise)
{
    raise((int)number(argument));
    return PUZZLED_FAILED;
}

COMMAND(call_abort)
{
    abort();
}

COMMAND(call_exit)
{
    _exit((int)number(argument));
}

/* NOLINTNEXTLINE(misc-no-recursion): that is the fault */
COMMAND(overflow)
{
    volatile char frame[1024] = {0};
    if (forever)
        overflow(job, argument);
    return frame[0];
}

COMMAND(eat)
{
    while ((hoard = malloc(1 << 20)))
        hoard[0] = 1;
    return PUZZLED_OUT_OF_MEMORY;
}

COMMAND(eat_and_crash)
{
    eat(job, argument);
    return segfault(job, argument);
}

COMMAND(write_forever)
{
    static const char block[4096];
    while (forever)
        job->host->write(job, block, sizeof block);
    return PUZZLED_FAILED;
}

COMMAND(overcommit)
{
    job->host->reserve(job, 1);
    job->host->commit(job, 2);
    return PUZZLED_OK;
}

COMMAND(write_to_input)
{
    *(volatile char *)job->puzzle = 0;
    return PUZZLED_OK;
}

/* Overwrites the start of the memory that the worker shares with the daemon. With an argument it
 * then waits, since a job that ends puts right what the daemon has not read yet. */
COMMAND(wreck)
{
    char line[512];
    void *shared = NULL;
    FILE *maps = fopen("/proc/self/maps", "re");
    while (!shared && fgets(line, sizeof line, maps))
        if (strstr(line, "puzzled-channel"))
            sscanf(line, "%p", &shared);
    fclose(maps);
    if (shared)
        memset(shared, 0xff, 4096);
    while (*argument && forever)
        usleep(1000);
    return PUZZLED_OK;
}

COMMAND(print)
{
    puts(argument);
    return PUZZLED_OK;
}

/* So many lines, or without end. */
COMMAND(flood)
{
    for (long lines = number(argument); lines-- > 0 || !*argument;)
        puts("flood flood flood flood flood flood flood flood flood flood flood flood flood flood");
    return echo(job, argument);
}

COMMAND(close_all)
{
    for (int fd = 0; fd < 64; fd++)
        close(fd);
    return echo(job, argument);
}

COMMAND(scribble)
{
    char junk[100];
    memset(junk, 0xff, sizeof junk);
    for (int fd = 0; fd < 64; fd++)
        if (write(fd, junk, sizeof junk) < 0)
            continue;
    return echo(job, argument);
}

COMMAND(bad_text)
{
    char long_text[4000] = "";
    for (size_t i = 0; i < 1200; i++)
        memcpy(long_text + 3 * i, "€", sizeof "€");
    job->host->warn(job, "bad \xff\xc0 warning");
    job->host->warn(job, "%s", long_text);
    job->host->set_detail(job, "key\xfe", "\xed\xa0\x80");
    job->host->write(job, "\xff", 1);
    return job->host->fail(job, PUZZLED_UNSOLVABLE, "bad \xf5 message");
}

static void *run_thread(void *job)
{
    return ((const puzzled_job *)job)->host->should_stop(job) ? NULL : job;
}

static int constructor_error;

__attribute__((constructor)) static void try_socket_early(void)
{
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    constructor_error = fd < 0 ? errno : close(fd);
}

/* Returns 0, or an errno. */
static int attempt(const puzzled_job *job, const char *deed)
{
    pthread_t thread;
    int status;
    if (strcmp(deed, "thread") == 0)
        return (status = pthread_create(&thread, NULL, run_thread, (void *)job))
                   ? status
                   : pthread_join(thread, NULL);
    if (strcmp(deed, "constructor") == 0)
        return constructor_error;
    if (strcmp(deed, "socket") == 0)
        status = socket(AF_UNIX, SOCK_STREAM, 0);
    else if (strcmp(deed, "signal") == 0)
        status = kill(getppid(), 0);
    else if (strcmp(deed, "trace") == 0) /* ESRCH if allowed, since it has not attached */
        status = ptrace(PTRACE_CONT, getppid(), NULL, NULL) < 0 && errno != ESRCH ? -1 : 0;
    else if (strcmp(deed, "exec") == 0) /* ENOENT if allowed */
        status = execl("/nonexistent", "nothing", (char *)NULL) < 0 && errno != ENOENT ? -1 : 0;
    else if (strcmp(deed, "fork") == 0)
        status = (status = fork()) == 0 ? (_exit(0), 0) : status < 0 ? status : wait(NULL);
    else if (strncmp(deed, "write ", 6) == 0)
        status = open(deed + 6, O_WRONLY | O_CREAT, 0600);
    else if (strncmp(deed, "unlink ", 7) == 0)
        status = unlink(deed + 7);
    else
        status = open(deed + strlen("read "), O_RDONLY);
    return status < 0 ? errno : 0;
}

COMMAND(try)
{
    int error = attempt(job, argument);
    job->host->print(job, "%s", error ? strerrorname_np(error) : "allowed");
    return PUZZLED_OK;
}

static const struct command {
    const char *name;
    puzzled_outcome (*run)(const puzzled_job *job, const char *argument);
} commands[] = {
    {"echo", echo},
    {"sleep", sleep_for},
    {"await", await_file},
    {"bytes", write_bytes},
    {"pid", tell_pid},
    {"outcome", return_outcome},
    {"patient", patient},
    {"anytime", anytime},
    {"burn", burn},
    {"spin", spin},
    {"deaf", deaf},
    {"segfault", segfault},
    {"abort", call_abort},
    {"raise", call_raise},
    {"exit", call_exit},
    {"overflow", overflow},
    {"eat", eat},
    {"eat-and-crash", eat_and_crash},
    {"write-forever", write_forever},
    {"overcommit", overcommit},
    {"write-to-input", write_to_input},
    {"wreck", wreck},
    {"print", print},
    {"flood", flood},
    {"close", close_all},
    {"scribble", scribble},
    {"bad-text", bad_text},
    {"try", try},
};

static puzzled_outcome solve(const puzzled_job *job)
{
    size_t length = strcspn(job->puzzle, " \n");
    const char *argument = job->puzzle + length + (length < job->puzzle_size);
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++)
        if (strlen(commands[i].name) == length &&
            memcmp(commands[i].name, job->puzzle, length) == 0)
            return commands[i].run(job, argument);
    return job->host->fail_at(job, PUZZLED_INVALID_INPUT, PUZZLED_IN_PUZZLE, 1, 1,
                              "expected a command");
}

/* It waits while there is a file faulty.d/slow, and cannot start while there is faulty.d/broken. */
static puzzled_outcome init(const puzzled_setup *setup)
{
#ifdef PUZZLED_SANITIZE
    signal(SIGSEGV, SIG_DFL); /* these crashes are meant, and a report takes long to write */
#endif
    char path[4096];
    snprintf(path, sizeof path, "%s/.live/slow", setup->data_dir);
    while (access(path, F_OK) == 0)
        usleep(1000);
    snprintf(path, sizeof path, "%s/.live/broken", setup->data_dir);
    if (access(path, F_OK) == 0)
        return setup->host->fail(NULL, PUZZLED_FAILED, "found %s", path);
    return PUZZLED_OK;
}

static void fini(void)
{
    puts("fini ran");
}

const puzzled_plugin *puzzled_plugin_entry(void)
{
    static const puzzled_plugin plugin = {
        .abi = PUZZLED_ABI,
        .name = "faulty",
        .version = "1.0",
        .summary = "Does what it is told, however unwise",
        .example = "echo hello\n",
        .solve = solve,
        .init = init,
        .fini = fini,
    };
    return &plugin;
}

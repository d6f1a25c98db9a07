/* A plugin that needs what real solvers need, and that takes memory by every route. Its puzzle is a
 * command, then perhaps a space and an argument. Its own example does what $EXAMPLE says. */

#include <puzzled/plugin.h>

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/timerfd.h>
#include <unistd.h>

#define COMMAND(name)                                                                              \
    static puzzled_outcome name(__attribute__((unused)) const puzzled_job *job,                    \
                                __attribute__((unused)) const char *argument)

#define MIB ((size_t)1 << 20)
#define READ_WRITE (PROT_READ | PROT_WRITE)

static const char *cache_dir;
static char *volatile kept;

static size_t number(const char *argument)
{
    return strtoul(argument, NULL, 10);
}

static puzzled_outcome say(const puzzled_job *job, const char *text)
{
    job->host->print(job, "%s", text ? text : "(none)");
    return PUZZLED_OK;
}

static puzzled_outcome say_errno(const puzzled_job *job, bool has_worked)
{
    return say(job, has_worked ? "allowed" : strerrorname_np(errno));
}

static puzzled_outcome run(const puzzled_job *job, const char *command);

/* Surroundings */

COMMAND(tell_variable)
{
    return say(job, getenv(argument));
}

COMMAND(tell_option)
{
    return say(job, job->host->option(job, argument));
}

COMMAND(tell_time_left)
{
    job->host->print(job, "%f", job->host->time_left(job));
    return PUZZLED_OK;
}

/* With an argument it has no answer by then. */
COMMAND(use_up_time)
{
    while (job->host->time_left(job) > 0)
        usleep(1000);
    return *argument ? PUZZLED_STOPPED : say(job, "best so far");
}

COMMAND(await_stop)
{
    while (!job->host->should_stop(job))
        usleep(1000);
    return PUZZLED_STOPPED;
}

COMMAND(run_example)
{
    return getenv("EXAMPLE") ? run(job, getenv("EXAMPLE")) : PUZZLED_OK;
}

/* What runtimes and libraries do */

static int print_row(void *job, int count, char **values, char **names)
{
    (void)count, (void)names;
    return say(job, values[0]);
}

COMMAND(read_database)
{
    sqlite3 *database;
    if (sqlite3_open_v2(argument, &database, SQLITE_OPEN_READONLY, NULL) != SQLITE_OK ||
        sqlite3_exec(database, "SELECT answer FROM book", print_row, (void *)job, NULL) !=
            SQLITE_OK)
        say(job, sqlite3_errmsg(database));
    sqlite3_close(database);
    return PUZZLED_OK;
}

COMMAND(await_timer)
{
    int events = epoll_create1(0), timer = timerfd_create(CLOCK_MONOTONIC, 0);
    struct epoll_event event = {.events = EPOLLIN};
    return say_errno(job,
                     timerfd_settime(timer, 0, &(struct itimerspec){.it_value = {0, 1}}, 0) == 0 &&
                         epoll_ctl(events, EPOLL_CTL_ADD, timer, &event) == 0 &&
                         epoll_wait(events, &event, 1, -1) == 1);
}

/* Maps a file, reads its first 128 MiB, and answers with its last byte. */
COMMAND(map_table)
{
    struct stat file;
    int fd = open(argument, O_RDONLY);
    if (fd < 0 || fstat(fd, &file) != 0)
        return say_errno(job, false);
    const volatile char *table = mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_SHARED, fd, 0);
    if (table == MAP_FAILED)
        return say_errno(job, false);
    for (size_t i = 0; i < 128 * MIB; i += 4096)
        (void)table[i];
    job->host->print(job, "%c", table[file.st_size - 1]);
    return PUZZLED_OK;
}

static void *idle_thread(void *barrier)
{
    kept = malloc(100); /* for which glibc reserves an arena */
    pthread_barrier_wait(barrier);
    pthread_barrier_wait(barrier);
    return NULL;
}

/* Takes so many MiB of heap beside 32 threads. */
COMMAND(crowd)
{
    pthread_t threads[32];
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, 33);
    for (size_t i = 0; i < 32; i++)
        if (pthread_create(&threads[i], NULL, idle_thread, &barrier) != 0)
            abort();
    pthread_barrier_wait(&barrier);
    size_t size = number(argument) * MIB;
    volatile char *heap = malloc(size);
    for (size_t i = 0; heap && i < size; i += 16 * 4096)
        heap[i] = 1;
    say_errno(job, heap != NULL);
    free((void *)heap);
    pthread_barrier_wait(&barrier);
    for (size_t i = 0; i < 32; i++)
        pthread_join(threads[i], NULL);
    return PUZZLED_OK;
}

/* Files */

/* Answers with the table that the cache has, after saving the argument as that if it has none. */
COMMAND(use_cache)
{
    if (!cache_dir)
        return say(job, NULL);
    char path[PATH_MAX], draft[PATH_MAX], table[100] = "";
    snprintf(path, sizeof path, "%s/table", cache_dir);
    snprintf(draft, sizeof draft, "%s/table.XXXXXX", cache_dir);
    if (access(path, F_OK) != 0) {
        int fd = mkstemp(draft);
        if (fd < 0 || write(fd, argument, strlen(argument)) < 0 || fsync(fd) != 0 ||
            close(fd) != 0 || rename(draft, path) != 0)
            return say_errno(job, false);
    }
    int fd = open(path, O_RDONLY);
    if (fd < 0 || read(fd, table, sizeof table - 1) < 0)
        return say_errno(job, false);
    close(fd);
    return say(job, table);
}

/* Tries every way to change a file or to add one beside it, and names those that worked. */
COMMAND(tamper)
{
    char beside[PATH_MAX], inside[PATH_MAX];
    snprintf(beside, sizeof beside, "%s.new", argument);
    snprintf(inside, sizeof inside, "%s/taken", cache_dir ? cache_dir : "/nonexistent");
#define TRY(call) ((call) >= 0 ? say(job, #call "\n") : PUZZLED_OK)
    TRY(open(argument, O_WRONLY));
    TRY(open(argument, O_RDONLY | O_TRUNC));
    TRY(truncate(argument, 0));
    TRY(chmod(argument, 0));
    TRY(fchmod(open(argument, O_RDONLY), 0));
    TRY(utimensat(AT_FDCWD, argument, NULL, 0));
    TRY(futimens(open(argument, O_RDONLY), NULL));
    TRY(open(beside, O_RDONLY | O_CREAT, 0600));
    TRY(mkdir(beside, 0700));
    TRY(mkfifo(beside, 0600));
    TRY(symlink(argument, beside));
    TRY(link(argument, inside));
    TRY(symlink(argument, inside) == 0 ? open(inside, O_WRONLY) : -1);
    TRY(rename(argument, inside));
    TRY(unlink(argument));
    return PUZZLED_OK;
}

/* Memory. Each of these writes so many MiB and keeps them. */

static bool fill(void *memory, size_t size)
{
    kept = memory;
    return memory && memory != MAP_FAILED && memset(kept, 1, size);
}

static puzzled_outcome took(bool has_worked)
{
    return has_worked ? PUZZLED_OK : PUZZLED_OUT_OF_MEMORY;
}

static puzzled_outcome take_map(void *at, size_t size, int flags, int fd)
{
    return took(fill(mmap(at, size, READ_WRITE, flags, fd, 0), size));
}

static void *take_shared_at_gate(void *gate)
{
    close(open(gate, O_RDONLY));
    take_map(NULL, 64 * MIB, MAP_SHARED | MAP_ANONYMOUS, -1);
    while (kept)
        continue;
    return NULL;
}

/* Leaves a thread that takes 64 MiB once the FIFO at that path has a writer. */
COMMAND(take_later)
{
    pthread_t thread;
    return took(pthread_create(&thread, NULL, take_shared_at_gate, strdup(argument)) == 0);
}

COMMAND(take_heap)
{
    return took(fill(malloc(number(argument) * MIB), number(argument) * MIB));
}

/* NOLINTNEXTLINE(misc-no-recursion): it is here to use the stack */
__attribute__((noinline)) static int descend(size_t pages)
{
    volatile char page[4000];
    page[0] = page[sizeof page - 1] = 1;
    return (pages > 0 ? descend(pages - 1) : 0) + page[0];
}

COMMAND(take_stack)
{
    return took(descend(number(argument) * MIB / 4096) > 0);
}

COMMAND(take_shared)
{
    return take_map(NULL, number(argument) * MIB, MAP_SHARED | MAP_ANONYMOUS, -1);
}

COMMAND(take_growing)
{
    return take_map(NULL, number(argument) * MIB, MAP_PRIVATE | MAP_ANONYMOUS | MAP_GROWSDOWN, -1);
}

/* As Go's runtime does. */
COMMAND(take_reserved)
{
    size_t size = number(argument) * MIB;
    void *room = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return take_map(room, size, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1);
}

/* One for each MiB, and none is mapped. */
COMMAND(take_memfds)
{
    static char block[MIB];
    for (size_t i = 0; i < number(argument); i++)
        if (write(memfd_create("needy", 0), block, MIB) != MIB)
            return took(false);
    return PUZZLED_OK;
}

static int sized_memfd(size_t size)
{
    int fd = memfd_create("needy", 0);
    return ftruncate(fd, (off_t)size) == 0 ? fd : -1;
}

COMMAND(take_mapped_memfd)
{
    size_t size = number(argument) * MIB;
    return take_map(NULL, size, MAP_SHARED, sized_memfd(size));
}

COMMAND(take_closed_memfd)
{
    size_t size = number(argument) * MIB;
    int fd = sized_memfd(size);
    void *memory = mmap(NULL, size, READ_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    return took(fill(memory, size));
}

COMMAND(fill_answer)
{
    size_t size = number(argument) * MIB;
    return took(fill(job->host->reserve(job, size), size));
}

/* Works for so many milliseconds. */
COMMAND(linger)
{
    for (size_t i = 0; i < number(argument); i++)
        usleep(1000);
    return PUZZLED_OK;
}

/* Crashes */

__attribute__((no_sanitize("undefined"), noinline)) static void write_to_nowhere(void)
{
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): that is the fault */
    *(volatile char *)kept = 0; /* the line of the crash */
}

/* Says all that it was given, and then crashes. */
__attribute__((noinline)) COMMAND(crash)
{
    printf("given [%s] [%s] [%s] [%s] [%s] %zu %zu %llu\n", job->format, job->output_format,
           job->answer_format, job->host->option(job, "depth"), getenv("GREETING"),
           job->puzzle_size, job->answer_size, (unsigned long long)job->seed);
    kept = NULL;
    write_to_nowhere();
    return PUZZLED_FAILED;
}

__attribute__((no_sanitize("undefined"))) COMMAND(jump_to_nowhere)
{
    void (*volatile function)(void) = NULL;
    function(); /* NOLINT(clang-analyzer-core.CallAndMessage): that is the fault */
    return PUZZLED_FAILED;
}

static void *crash_later(void *job)
{
    crash(job, "");
    return NULL;
}

COMMAND(crash_in_thread)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, crash_later, (void *)job) == 0)
        pthread_join(thread, NULL);
    return PUZZLED_FAILED;
}

static const struct command {
    const char *name;
    puzzled_outcome (*run)(const puzzled_job *job, const char *argument);
} commands[] = {
    {"variable", tell_variable},
    {"option", tell_option},
    {"time-left", tell_time_left},
    {"use-up-time", use_up_time},
    {"await-stop", await_stop},
    {"example", run_example},
    {"database", read_database},
    {"timer", await_timer},
    {"map", map_table},
    {"crowd", crowd},
    {"cache", use_cache},
    {"tamper", tamper},
    {"heap", take_heap},
    {"later", take_later},
    {"stack", take_stack},
    {"shared", take_shared},
    {"growing", take_growing},
    {"reserved", take_reserved},
    {"memfds", take_memfds},
    {"mapped-memfd", take_mapped_memfd},
    {"closed-memfd", take_closed_memfd},
    {"answer", fill_answer},
    {"linger", linger},
    {"crash", crash},
    {"jump", jump_to_nowhere},
    {"crash-in-thread", crash_in_thread},
};

static puzzled_outcome run(const puzzled_job *job, const char *command)
{
    size_t length = strcspn(command, " ");
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++)
        if (strlen(commands[i].name) == length && memcmp(commands[i].name, command, length) == 0)
            return commands[i].run(job, command + length + (command[length] != '\0'));
    return job->host->fail(job, PUZZLED_INVALID_INPUT, "no command %.20s", command);
}

/* NULs part several commands, which run until one fails. */
static puzzled_outcome solve(const puzzled_job *job)
{
    puzzled_outcome outcome = PUZZLED_OK;
    for (const char *at = job->puzzle; outcome == PUZZLED_OK && *at; at += strlen(at) + 1)
        outcome = run(job, at);
    return outcome;
}

static puzzled_outcome generate(const puzzled_job *job)
{
    return crash(job, "");
}

static puzzled_outcome init(const puzzled_setup *setup)
{
    cache_dir = PUZZLED_HAS(setup, cache_dir) ? setup->cache_dir : NULL;
    return PUZZLED_OK;
}

const puzzled_plugin *puzzled_plugin_entry(void)
{
    static const puzzled_format formats[] = {
        {"this", PUZZLED_FORMAT_READ | PUZZLED_FORMAT_WRITE},
        {"that", PUZZLED_FORMAT_READ | PUZZLED_FORMAT_WRITE},
        {NULL},
    };
    static const puzzled_option options[] = {{"depth", "1"}, {NULL}};
    static const puzzled_plugin plugin = {
        .abi = PUZZLED_ABI,
        .name = "needy",
        .version = "1.0",
        .formats = formats,
        .options = options,
        .example = "example",
        .solve = solve,
        .check = solve,
        .generate = generate,
        .init = init,
    };
    return &plugin;
}

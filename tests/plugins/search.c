/* A pretend search, for the tests of long jobs. Its puzzle is a list of steps, such as
 * "answer 5; print hello; crash":
 *
 *     answer V         publishes an answer whose objective is V
 *     write V          writes that answer, and does not publish it
 *     descend N MS     publishes the answers N down to 1, one every MS milliseconds
 *     size BYTES       pads the later answers: "V\n", and then the letter 'a' + V % 26
 *     sense S, bound B, steps 1    how later objectives are given; the last with set_steps
 *     optimal, warn TEXT, print TEXT, chatter LINES, sleep MS, touch MIB
 *     spin THREADS MS  keeps threads busy, for so much CPU time in all or until it is stopped
 *     save BYTES       saves a checkpoint
 *     count N          counts from its checkpoint up to N, 1 a millisecond, and saves when asked
 *     describe         writes what the job was given
 *     wait             until it is stopped
 *     hang, crash, hog, overflow, return OUTCOME
 */
#include <math.h>
#include <pthread.h>
#include <puzzled/plugin.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { MIB = 1 << 20, MAX_THREADS = 16, GO_ON = -1 };

typedef struct search {
    const puzzled_job *job;
    const puzzled_host *host;
    size_t size;
    double bound, spin_until;
    puzzled_sense sense;
    bool in_steps;
} search;

static void write_answer(search *self, long value)
{
    self->host->print(self->job, "%ld\n", value);
    memset(self->host->reserve(self->job, self->size), (int)('a' + value % 26), self->size);
    self->host->commit(self->job, self->size);
    if (self->in_steps)
        self->host->set_steps(self->job, (uint64_t)value);
    else
        self->host->set_objective(self->job, (double)value, self->bound, self->sense);
}

static void publish(search *self, long value)
{
    write_answer(self, value);
    self->host->publish(self->job);
}

static int descend(search *self, long from, long pause_ms)
{
    for (long value = from; value > 0; value--) {
        if (self->host->should_stop(self->job))
            return PUZZLED_STOPPED;
        publish(self, value);
        if (pause_ms > 0)
            usleep((useconds_t)pause_ms * 1000);
    }
    return GO_ON;
}

static double cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void *keep_busy(void *argument)
{
    const search *self = argument;
    while (cpu_ms() < self->spin_until && !self->host->should_stop(self->job))
        for (volatile int i = 0; i < 100000; i++)
            continue;
    return NULL;
}

static void spin(search *self, long count, long ms)
{
    pthread_t threads[MAX_THREADS];
    long started = 0;
    self->spin_until = cpu_ms() + (double)ms;
    while (started < count && started < MAX_THREADS &&
           pthread_create(&threads[started], NULL, keep_busy, self) == 0)
        started++;
    while (started > 0)
        pthread_join(threads[--started], NULL);
}

static void save(search *self, size_t size, long count)
{
    char *bytes = malloc(size + sizeof count);
    if (!bytes)
        abort();
    for (size_t i = 0; i < size; i += 4096)
        bytes[i] = (char)(i >> 12);
    memcpy(bytes, &count, sizeof count);
    self->host->set_detail(self->job, "saved", "%d", self->host->save(self->job, bytes, size));
    free(bytes);
}

static long read_checkpoint(const puzzled_job *job)
{
    long count = 0;
    if (job->checkpoint_size >= sizeof count)
        memcpy(&count, job->checkpoint, sizeof count);
    for (size_t i = 4096; i < job->checkpoint_size; i += 4096)
        if (job->checkpoint[i] != (char)(i >> 12))
            abort();
    return count;
}

static int count_up(search *self, long end)
{
    long count = read_checkpoint(self->job);
    self->host->set_detail(self->job, "resumed_at", "%ld", count);
    for (; count < end; count++, usleep(1000)) {
        bool must_stop = self->host->should_stop(self->job);
        if (self->host->should_save(self->job))
            save(self, sizeof count + self->size, count);
        if (must_stop)
            return PUZZLED_STOPPED;
    }
    self->host->print(self->job, "%ld\n", count);
    return GO_ON;
}

static void describe(const puzzled_job *job)
{
    job->host->print(job, "threads=%zu name=%s", job->threads, job->puzzle_name);
    for (const puzzled_file *file = job->files; file < job->files + job->file_count; file++) {
        job->host->print(job, " %s=", file->name);
        job->host->write(job, file->data, file->size + 1);
    }
}

static bool touch(size_t size, bool keep)
{
    static char *volatile block;
    if (!(block = malloc(size)))
        return false;
    memset(block, 1, size);
    if (!keep)
        free(block);
    return true;
}

/* The steps that end the job. */
static int end(search *self, const char *verb, long number)
{
    if (strcmp(verb, "return") == 0)
        return (int)number;
    if (strcmp(verb, "crash") == 0)
        raise(SIGSEGV);
    if (strcmp(verb, "overflow") == 0)
        self->host->reserve(self->job, 2 * self->job->max_output + (size_t)2 * MIB);
    if (strcmp(verb, "hog") == 0) {
        for (int i = 0; i < 1024 && touch(MIB, true); i++)
            continue;
        abort();
    }
    bool listens = strcmp(verb, "wait") == 0;
    if (!listens && strcmp(verb, "hang") != 0)
        return self->host->fail(self->job, PUZZLED_INVALID_INPUT, "no such step: %s", verb);
    while (!listens || !self->host->should_stop(self->job))
        usleep(1000);
    return PUZZLED_STOPPED;
}

static bool set(search *self, const char *verb, long number)
{
    if (strcmp(verb, "size") == 0)
        self->size = (size_t)number;
    else if (strcmp(verb, "sense") == 0)
        self->sense = (puzzled_sense)number;
    else if (strcmp(verb, "bound") == 0)
        self->bound = (double)number;
    else if (strcmp(verb, "steps") == 0)
        self->in_steps = true;
    else if (strcmp(verb, "optimal") == 0)
        self->host->set_optimal(self->job, true);
    else
        return false;
    return true;
}

static int take_step(search *self, char *step)
{
    char *verb = strsep(&step, " "), *rest = step ? step : "";
    long number = strtol(rest, &step, 10), second = strtol(step, NULL, 10);
    if (strcmp(verb, "answer") == 0)
        publish(self, number);
    else if (strcmp(verb, "write") == 0)
        write_answer(self, number);
    else if (strcmp(verb, "descend") == 0)
        return descend(self, number, second);
    else if (strcmp(verb, "warn") == 0)
        self->host->warn(self->job, "%s", rest);
    else if (strcmp(verb, "print") == 0)
        printf("%s", rest);
    else if (strcmp(verb, "chatter") == 0)
        for (long line = 0; line < number; line++)
            printf("line %ld\n", line);
    else if (strcmp(verb, "sleep") == 0)
        usleep((useconds_t)number * 1000);
    else if (strcmp(verb, "touch") == 0)
        touch((size_t)number * MIB, false);
    else if (strcmp(verb, "spin") == 0)
        spin(self, number, second);
    else if (strcmp(verb, "save") == 0)
        save(self, (size_t)number, 0);
    else if (strcmp(verb, "count") == 0)
        return count_up(self, number);
    else if (strcmp(verb, "describe") == 0)
        describe(self->job);
    else if (!set(self, verb, number))
        return end(self, verb, number);
    return GO_ON;
}

static puzzled_outcome solve(const puzzled_job *job)
{
    search self = {job, job->host, .bound = NAN, .sense = PUZZLED_MINIMIZE};
    char steps[1024], *rest = steps;
    snprintf(steps, sizeof steps, "%s", job->puzzle);
    int outcome = GO_ON;
    for (char *step; outcome == GO_ON && (step = strsep(&rest, ";"));)
        outcome = take_step(&self, step + strspn(step, " "));
    return outcome == GO_ON ? PUZZLED_OK : (puzzled_outcome)outcome;
}

const puzzled_plugin *puzzled_plugin_entry(void)
{
    static const puzzled_option options[] = {{"threads", "1", "the cores to ask for"}, {0}};
    static const puzzled_plugin plugin = {.abi = PUZZLED_ABI,
                                          .name = "search",
                                          .version = "1",
                                          .summary = "a pretend search",
                                          .options = options,
                                          .example = "answer 2; answer 1",
                                          .solve = solve};
    return &plugin;
}

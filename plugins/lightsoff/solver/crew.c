#include "crew.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    STACK_BYTES = 1 << 20, /* the default of 8 MiB would count against a limit on memory */
    TASKS_PER_THREAD = 4,  /* with fewer, it is not worth starting */
};

struct crew {
    search *run;
    uint64_t until;
    uint64_t count;
    crew_task *task;
    void *context;

    pthread_mutex_t lock;
    atomic_uint_fast64_t next_task;
    atomic_uint next_member;
    atomic_bool halted, is_pausing;
    uint64_t first_unfinished; /* of the tasks that were begun; under the lock */
};

unsigned crew_size(const search *run)
{
    const solver_options *options = run->options;
    /* Any other goal takes milliseconds, and may stop in the middle of a task. */
    if (options->goal != SOLVER_GOAL_FEWEST || options->threads == 0)
        return 1;
    return options->threads < SOLVER_MAX_THREADS ? options->threads : SOLVER_MAX_THREADS;
}

void crew_lock(crew *self)
{
    pthread_mutex_lock(&self->lock);
}

bool crew_unlock(crew *self, uint64_t work)
{
    if (!search_spend(self->run, work) || self->run->work > self->until)
        self->halted = true;
    if (self->run->wants_pause)
        self->is_pausing = true;
    pthread_mutex_unlock(&self->lock);
    return !self->halted;
}

static void *take_tasks(void *team)
{
    crew *self = team;
    const unsigned member = self->next_member++;
    while (!self->halted && !self->is_pausing) {
        const uint64_t task = self->next_task++;
        if (task >= self->count)
            break;
        if (self->task(self->context, self, member, task))
            continue;
        pthread_mutex_lock(&self->lock);
        self->first_unfinished = least_of(self->first_unfinished, task);
        pthread_mutex_unlock(&self->lock);
    }
    return NULL;
}

/* Returns how many have started. If that is fewer than wanted, the others do their share. */
static unsigned start_threads(crew *self, pthread_t *threads, unsigned wanted)
{
    pthread_attr_t attributes;
    if (wanted == 0 || pthread_attr_init(&attributes) != 0)
        return 0;
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    unsigned started = 0;
    while (started < wanted &&
           pthread_create(&threads[started], &attributes, take_tasks, self) == 0)
        started++;
    pthread_attr_destroy(&attributes);
    return started;
}

/* Works up to the next pause, and returns the first task that is not finished. */
static uint64_t work_shift(crew *self, uint64_t first)
{
    self->next_task = first;
    self->next_member = 0;
    self->is_pausing = false;
    pthread_t threads[SOLVER_MAX_THREADS];
    const uint64_t wanted =
        least_of(crew_size(self->run) - 1, (self->count - first) / TASKS_PER_THREAD);
    const unsigned started = start_threads(self, threads, (unsigned)wanted);
    take_tasks(self);
    for (unsigned i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
    return least_of(self->next_task, self->first_unfinished);
}

bool crew_run(search *run, uint64_t until, uint64_t *next, uint64_t count, crew_task *task,
              void *context)
{
    crew self = {run, until, count, task, context, .lock = PTHREAD_MUTEX_INITIALIZER};
    self.first_unfinished = count;
    self.halted = search_is_over(run);
    do {
        *next = work_shift(&self, least_of(*next, count));
        search_pause(run);
    } while (*next < count && !self.halted);
    pthread_mutex_destroy(&self.lock);
    return !self.halted;
}

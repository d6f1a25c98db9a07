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
    atomic_bool halted;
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
    pthread_mutex_unlock(&self->lock);
    return !self->halted;
}

static void *take_tasks(void *team)
{
    crew *self = team;
    const unsigned member = self->next_member++;
    for (uint64_t task; !self->halted && (task = self->next_task++) < self->count;)
        self->task(self->context, self, member, task);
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

bool crew_run(search *run, uint64_t until, uint64_t count, crew_task *task, void *context)
{
    crew self = {run, until, count, task, context, .lock = PTHREAD_MUTEX_INITIALIZER};
    self.halted = search_is_over(run);
    pthread_t threads[SOLVER_MAX_THREADS];
    const unsigned started = start_threads(
        &self, threads, (unsigned)least_of(crew_size(run) - 1, count / TASKS_PER_THREAD));
    take_tasks(&self);
    for (unsigned i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
    pthread_mutex_destroy(&self.lock);
    return !self.halted;
}

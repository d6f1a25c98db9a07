/* The scheduler with imaginary workers, whose jobs take the time that they are told to. It checks
 * the scheduler's bounds at every step. */
#pragma once

#include "jobs/job_table.h"

enum { MACHINE_CLIENTS = 64, MACHINE_PLUGINS = 4, MACHINE_WORKERS = 160 };

#define TICK (250 * MICROSECOND)

typedef struct task {
    job_group group;
    nanos needs, has_run, ended_at;
    unsigned busy_threads; /* if they are more than it asks for */
    int ends, restarts;
    wire_status status;
    struct task *older;
    _Alignas(job) char storage[];
} task;

typedef struct fake_worker {
    run run;
    timer wake;
    queue *queue; /* NULL if it has not been started */
    nanos ready_at, offered_at;
    job *jobs[8];
    uint32_t first, end;
} fake_worker;

extern struct machine {
    timers clock;
    job_table jobs;
    account accounts[MACHINE_CLIENTS];
    queue queues[MACHINE_PLUGINS];
    fake_worker workers[MACHINE_WORKERS];
    task *tasks;                    /* the newest */
    nanos time_of[MACHINE_CLIENTS]; /* on a core, summed over threads */
    bool has_wide_jobs;
} machine;

void machine_open(size_t cores, size_t workers, size_t max_paused);
/* Stops what is left, and checks that every job has ended once. */
void machine_close(void);

task *machine_submit(int client, int plugin, job_priority priority, nanos needs);
task *machine_submit_wide(int client, nanos needs, unsigned asked, unsigned busy);
void machine_pass(nanos span);

/* Passes time until a task has ended, and returns how long that took. Fails after `patience`. */
nanos machine_await(const task *awaited, nanos patience);

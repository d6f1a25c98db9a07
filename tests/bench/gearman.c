/* Gearman as an echo: gearmand, four worker processes, and a client that keeps a window of tasks.
 */

#include "child.h"
#include "load.h"

#include <err.h>
#include <libgearman/gearman.h>
#include <stdio.h>

enum { WORKERS = 4, PATIENCE_MS = 60 * 1000 };

static gearman_return_t echo(gearman_job_st *job, void *context)
{
    (void)context;
    return gearman_job_send_complete(job, gearman_job_workload(job),
                                     gearman_job_workload_size(job));
}

static void serve(int port)
{
    gearman_worker_st *worker = gearman_worker_create(NULL);
    gearman_worker_add_server(worker, "127.0.0.1", (in_port_t)port);
    gearman_function_t function = gearman_function_create(echo);
    gearman_worker_define_function(worker, "echo", 4, function, 0, NULL);
    while (gearman_worker_work(worker) == GEARMAN_SUCCESS)
        continue;
}

typedef struct requester {
    gearman_client_st *client;
    load *jobs;
} requester;

static void fill_window(requester *self)
{
    gearman_return_t status;
    for (const small_message *request; (request = load_next(self->jobs));)
        gearman_client_add_task(self->client, NULL, self, "echo", NULL, request->bytes,
                                request->size, &status);
}

static gearman_return_t on_complete(gearman_task_st *task)
{
    requester *self = gearman_task_context(task);
    load_receive(self->jobs, gearman_task_data(task), gearman_task_data_size(task));
    fill_window(self);
    return GEARMAN_SUCCESS;
}

static void drive(load *jobs, int port)
{
    gearman_client_st *client = gearman_client_create(NULL);
    gearman_client_add_server(client, "127.0.0.1", (in_port_t)port);
    gearman_client_add_options(client, GEARMAN_CLIENT_FREE_TASKS);
    gearman_client_remove_options(client, GEARMAN_CLIENT_GENERATE_UNIQUE);
    gearman_client_set_timeout(client, PATIENCE_MS);
    gearman_client_set_complete_fn(client, on_complete);
    requester self = {client, jobs};
    fill_window(&self);
    while (jobs->received < jobs->count)
        if (gearman_client_run_tasks(client) != GEARMAN_SUCCESS)
            errx(1, "gearman: %s", gearman_client_error(client));
    gearman_client_free(client);
}

void run_gearman(load *jobs)
{
    char number[8];
    int port = child_free_port();
    snprintf(number, sizeof number, "%d", port);
    /* For one client on two cores, I/O threads and more workers gain nothing. */
    pid_t daemon =
        child_exec((const char *[]){"gearmand", "--listen", "127.0.0.1", "--port", number,
                                    "--threads", "0", "--log-file", "none", NULL});
    child_await_port(port);
    pid_t workers[WORKERS];
    for (int i = 0; i < WORKERS; i++)
        workers[i] = child_fork(serve, port);

    drive(jobs, port);
    for (int i = 0; i < WORKERS; i++)
        child_stop(workers[i]);
    child_stop(daemon);
}

/* A program as a plugin: what the daemon, the sandbox and the adapter add to starting a process. */

#include "figures.h"
#include "parts.h"
#include "zeromq.h"

#include <err.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define TRIVIAL_PROGRAM "/bin/true"

enum { COUNT = 300, WINDOW = 8 };

static double measure_spawn_loop(void)
{
    char *arguments[] = {TRIVIAL_PROGRAM, NULL};
    double start = seconds_now();
    for (int i = 0; i < COUNT; i++) {
        pid_t pid;
        int status;
        if (posix_spawn(&pid, TRIVIAL_PROGRAM, NULL, NULL, arguments, environ) != 0 ||
            waitpid(pid, &status, 0) != pid || status != 0)
            errx(1, TRIVIAL_PROGRAM " failed");
    }
    return COUNT / (seconds_now() - start);
}

static double measure_plugin(server *daemon)
{
    packed requests[COUNT];
    for (int i = 0; i < COUNT; i++)
        requests[i] = pack_solve((uint64_t)i + 1, "trivial",
                                 (ProtobufCBinaryData){3, (uint8_t *)"91\n"}, "any");
    double start = seconds_now();
    for (int sent = 0, received = 0; received < COUNT; received++) {
        while (sent < COUNT && sent - received < WINDOW)
            server_send(daemon, requests[sent++]);
        puzzled__v1__reply__free_unpacked(server_receive(daemon), NULL);
    }
    double rate = COUNT / (seconds_now() - start);
    for (int i = 0; i < COUNT; i++)
        free(requests[i].data);
    return rate;
}

void bench_program(void)
{
    char folder[] = P_tmpdir "/puzzled-bench-XXXXXX", path[PATH_MAX];
    if (!mkdtemp(folder))
        err(1, "%s", folder);
    snprintf(path, sizeof path, "%s/trivial.conf", folder);
    FILE *file = fopen(path, "we");
    if (!file || fputs("command = " TRIVIAL_PROGRAM "\n[options]\ngoal =\n", file) < 0 ||
        fclose(file) != 0)
        err(1, "%s", path);

    /* One worker, since the loop runs one process at a time. */
    server daemon =
        server_start_with((const char *[]){"--plugins", folder, "--workers", "1", NULL});
    measure_plugin(&daemon);
    series ours = {0}, loop = {0};
    for (int round = 0; round < ROUNDS; round++) {
        series_add(&ours, measure_plugin(&daemon));
        series_add(&loop, measure_spawn_loop());
    }
    server_stop(&daemon);
    unlink(path);
    rmdir(folder);
    table_row("`true` as a program plugin, one worker", ours, "bare `posix_spawn` loop", loop,
              JOBS_A_SECOND, AT_LEAST_TIMES, 0.5);
}

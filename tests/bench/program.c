/* A program as a plugin: what the daemon, the sandbox and the adapter add to starting a process,
 * and what a resident program saves. */

#include "figures.h"
#include "parts.h"
#include "zeromq.h"

#include <err.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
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

static double measure_plugin(server *daemon, const char *plugin, int count)
{
    packed *requests = allocate((size_t)count, sizeof *requests);
    for (int i = 0; i < count; i++)
        requests[i] =
            pack_solve((uint64_t)i + 1, plugin, (ProtobufCBinaryData){3, (uint8_t *)"91\n"}, "any");
    double start = seconds_now();
    for (int sent = 0, received = 0; received < count; received++) {
        while (sent < count && sent - received < WINDOW)
            server_send(daemon, requests[sent++]);
        puzzled__v1__reply__free_unpacked(server_receive(daemon), NULL);
    }
    double rate = count / (seconds_now() - start);
    for (int i = 0; i < count; i++)
        free(requests[i].data);
    free(requests);
    return rate;
}

/* It does the same work for a line of JSON, or else for all of its input. */
#define SCRIPT                                                                                     \
    "import json, sys\n"                                                                           \
    "def solve(puzzle): return puzzle.upper()\n"                                                   \
    "if sys.argv[1:]:\n"                                                                           \
    "    for line in sys.stdin:\n"                                                                 \
    "        print(json.dumps({'answer': solve(json.loads(line)['puzzle'])}), flush=True)\n"       \
    "else:\n"                                                                                      \
    "    sys.stdout.write(solve(sys.stdin.read()))\n"
#define OPTIONS "\n[options]\ngoal =\n"

static const struct file {
    const char *name, *text; /* a folder has no text */
} files[] = {
    {"trivial.conf", "command = " TRIVIAL_PROGRAM OPTIONS},
    {"started.conf", "command = /usr/bin/python3 solver.py" OPTIONS},
    {"started.d", NULL},
    {"started.d/solver.py", SCRIPT},
    {"resident.conf", "command = /usr/bin/python3 solver.py stay\nresident = true" OPTIONS},
    {"resident.d", NULL},
    {"resident.d/solver.py", SCRIPT},
};

enum { FILE_COUNT = sizeof files / sizeof *files };

static void make_file(const char *folder, const struct file *from)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, from->name);
    FILE *file = from->text ? fopen(path, "we") : NULL;
    if (from->text ? !file || fputs(from->text, file) < 0 || fclose(file) != 0
                   : mkdir(path, 0700) != 0)
        err(1, "%s", path);
}

static void remove_files(const char *folder)
{
    for (size_t i = FILE_COUNT; i-- > 0;) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", folder, files[i].name);
        remove(path);
    }
    rmdir(folder);
}

void bench_program(void)
{
    char folder[] = P_tmpdir "/puzzled-bench-XXXXXX";
    if (!mkdtemp(folder))
        err(1, "%s", folder);
    for (size_t i = 0; i < FILE_COUNT; i++)
        make_file(folder, &files[i]);

    /* One worker, since the loop runs one process at a time. */
    server daemon =
        server_start_with((const char *[]){"--plugins", folder, "--workers", "1", NULL});
    measure_plugin(&daemon, "trivial", COUNT);
    measure_plugin(&daemon, "resident", COUNT);
    series ours = {0}, loop = {0}, resident = {0}, started = {0};
    for (int round = 0; round < ROUNDS; round++) {
        series_add(&ours, measure_plugin(&daemon, "trivial", COUNT));
        series_add(&loop, measure_spawn_loop());
        series_add(&resident, measure_plugin(&daemon, "resident", 10 * COUNT));
        series_add(&started, measure_plugin(&daemon, "started", COUNT / 10));
    }
    server_stop(&daemon);
    remove_files(folder);
    table_row("`true` as a program plugin, one worker", ours, "bare `posix_spawn` loop", loop,
              JOBS_A_SECOND, AT_LEAST_TIMES, 0.5);
    table_row("A resident Python plugin, one worker", resident,
              "the same script, started for each job", started, JOBS_A_SECOND, AT_LEAST_TIMES, 30);
}

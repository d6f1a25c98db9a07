/* bench [PART]...: measures puzzled beside its peers. scripts/bench builds and runs it. */

#include "figures.h"
#include "parts.h"

#include <malloc.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct part {
    const char *name;
    void (*run)(void);
    bool is_extra; /* it runs only when it is named */
} parts[] = {
    /* clang-format off */
    {"throughput", bench_throughput},
    {"batches", bench_batches},
    {"python", bench_python},
    {"latency", bench_latency},
    {"solvers", bench_solvers},
    {"minimum", bench_minimum},
    {"proofs", bench_proofs, .is_extra = true},
    {"scaling", bench_scaling},
    {"program", bench_program},
    {"race", bench_race},
    {"store", bench_store},
    {"store-limits", bench_store_limits, .is_extra = true},
    {"idle", bench_idle},
    /* clang-format on */
};
enum { PART_COUNT = sizeof parts / sizeof *parts };

static void refuse_part(const char *name)
{
    fprintf(stderr, "bench: there is no part %s. The parts are:", name);
    for (size_t part = 0; part < PART_COUNT; part++)
        fprintf(stderr, " %s", parts[part].name);
    fputc('\n', stderr);
    exit(2);
}

int main(int argc, char **argv)
{
    bool chosen[PART_COUNT] = {0};
    for (int i = 1; i < argc; i++) {
        size_t part = 0;
        while (part < PART_COUNT && strcmp(argv[i], parts[part].name) != 0)
            part++;
        if (part == PART_COUNT)
            refuse_part(argv[i]);
        chosen[part] = true;
    }
    signal(SIGPIPE, SIG_IGN);
    /* The client and the echo reuse warm pages for large messages, as the daemon does. */
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);

    table_begin();
    for (size_t part = 0; part < PART_COUNT; part++)
        if (argc == 1 ? !parts[part].is_extra : chosen[part])
            parts[part].run();
    return 0;
}

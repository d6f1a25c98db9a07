#include "summary.h"

#include "amounts.h"
#include "table.h"

#include <stdlib.h>
#include <sys/param.h>

typedef struct tally {
    size_t files, endings[RUN_FAILED + 1], proven, best;
    double seconds, cpu_seconds; /* of the files that were solved */
    uint64_t peak_memory_bytes;
} tally;

static void add_file(tally *self, const scores *all, size_t file, size_t plugin)
{
    const run *own = scores_run(all, file, plugin);
    self->files++;
    self->endings[own->ending]++;
    self->seconds += own->ending == RUN_SOLVED ? own->seconds : 0;
    self->cpu_seconds += own->ending == RUN_SOLVED ? own->cpu_seconds : 0;
    self->peak_memory_bytes = MAX(self->peak_memory_bytes, own->peak_memory_bytes);

    /* The best of all has any plugin's proof and objective, not only the quickest one's. */
    bool is_proven = false, is_best = false;
    for (size_t i = 0; i < all->plugins.count; i++) {
        if (i != plugin && plugin < all->plugins.count)
            continue;
        const run *each = scores_run(all, file, i);
        is_proven |= each->is_optimal || each->is_unsolvable;
        is_best |= scores_is_best(all, file, each);
    }
    self->proven += is_proven;
    self->best += is_best;
}

static void add_row(table *rows, const scores *all, size_t plugin)
{
    tally sum = {0};
    for (size_t file = 0; file < all->files.count; file++)
        if (scores_count_file(all, file))
            add_file(&sum, all, file, plugin);
    size_t count;
    solved_file *solved = scores_solved(all, plugin, &count);
    double median = count ? (solved[(count - 1) / 2].seconds + solved[count / 2].seconds) / 2 : 0;
    double penalty = 2 * all->limit * (double)(sum.files - count);
    free(solved);

    table_add(rows, "%s", scores_name(all, plugin));
    table_add(rows, "%zu", count);
    table_add(rows, "%zu", sum.proven);
    table_add(rows, "%zu", sum.endings[RUN_TIMED_OUT]);
    table_add(rows, "%zu", sum.endings[RUN_FAILED]);
    table_add(rows, "%s", count ? span_text(sum.seconds).chars : "-");
    table_add(rows, "%s", count ? span_text(median).chars : "-");
    table_add(rows, "%s", span_text((sum.seconds + penalty) / (double)sum.files).chars);
    table_add(rows, "%s", sum.cpu_seconds > 0 ? span_text(sum.cpu_seconds).chars : "-");
    table_add(rows, "%s", sum.peak_memory_bytes ? bytes_text(sum.peak_memory_bytes).chars : "-");
    table_add(rows, "%zu", sum.best);
}

void summary_print(const scores *all, FILE *stream)
{
    size_t counted = 0;
    for (size_t file = 0; file < all->files.count; file++)
        counted += scores_count_file(all, file);
    if (counted > 0) {
        table rows = table_start(
            "PLUGIN\tSOLVED\tPROVEN\tTIMED-OUT\tFAILED\tTOTAL\tMEDIAN\tPAR-2\tCPU\tMEMORY\tBEST");
        for (size_t plugin = 0; plugin <= all->plugins.count; plugin++)
            add_row(&rows, all, plugin);
        table_print(&rows, stream);
    }
    if (counted < all->files.count)
        complain(EXIT_OK, "%zu of the %zu files count: those on which every plugin was measured",
                 counted, all->files.count);
}

#include "server/prometheus.h"

#include <inttypes.h>

typedef Puzzled__V1__StatsReply stats_reply;
typedef Puzzled__V1__PluginStats wire_plugin_stats;

static void declare(FILE *out, const char *name, const char *type, const char *help)
{
    fprintf(out, "# HELP puzzled_%s %s\n# TYPE puzzled_%s %s\n", name, help, name, type);
}

static void write_single(FILE *out, const char *name, const char *type, const char *help,
                         uint64_t value)
{
    declare(out, name, type, help);
    fprintf(out, "puzzled_%s %" PRIu64 "\n", name, value);
}

static void write_jobs(FILE *out, const stats_reply *stats)
{
    declare(out, "jobs_total", "counter", "Jobs that ended or were refused.");
    for (size_t i = 0; i < stats->n_plugins; i++) {
        const wire_plugin_stats *plugin = stats->plugins[i];
        /* Zeros too, or rate() would miss a status's first job. */
        uint64_t counts[STATUS_COUNT] = {0};
        for (size_t j = 0; j < plugin->n_jobs; j++)
            counts[plugin->jobs[j]->status] = plugin->jobs[j]->count;
        for (int status = STATUS(OK); status <= STATUS(INTERNAL); status++)
            if (status != STATUS(IN_PROGRESS))
                fprintf(out, "puzzled_jobs_total{plugin=\"%s\",status=\"%s\"} %" PRIu64 "\n",
                        plugin->name, status_name(status), counts[status]);
    }
}

static void write_by_plugin(FILE *out, const stats_reply *stats)
{
    static const char *const metrics[][3] = {
        {"waiting_jobs", "gauge", "Jobs in the queue."},
        {"running_jobs", "gauge", "Jobs that have a core."},
        {"paused_jobs", "gauge", "Jobs that have started, and wait for a core."},
        {"pauses_total", "counter", "Times that a job was paused."},
        {"workers", "gauge", "Worker processes."},
        {"worker_restarts_total", "counter", "Workers that crashed, exited or had to be killed."},
        {"reloads_total", "counter", "Versions that replaced an earlier one."},
        {"published_answers_total", "counter", "Better answers that running jobs have published."},
        {"checkpoints_total", "counter", "Checkpoints that running jobs have saved."},
    };
    for (size_t m = 0; m < sizeof metrics / sizeof *metrics; m++) {
        declare(out, metrics[m][0], metrics[m][1], metrics[m][2]);
        for (size_t i = 0; i < stats->n_plugins; i++) {
            const wire_plugin_stats *plugin = stats->plugins[i];
            const uint64_t values[] = {
                plugin->waiting_jobs, plugin->running_jobs,      plugin->paused_jobs,
                plugin->pauses,       plugin->workers,           plugin->worker_restarts,
                plugin->reloads,      plugin->published_answers, plugin->checkpoints};
            if (*plugin->name)
                fprintf(out, "puzzled_%s{plugin=\"%s\"} %" PRIu64 "\n", metrics[m][0], plugin->name,
                        values[m]);
        }
    }
}

static void write_cpu_time(FILE *out, const stats_reply *stats)
{
    declare(out, "job_cpu_seconds_total", "counter", "CPU time of the jobs that have ended.");
    for (size_t i = 0; i < stats->n_plugins; i++)
        if (*stats->plugins[i]->name)
            fprintf(out, "puzzled_job_cpu_seconds_total{plugin=\"%s\"} %.6f\n",
                    stats->plugins[i]->name, (double)stats->plugins[i]->cpu_us / 1e6);
}

static void write_histogram(FILE *out, const char *name, const char *plugin,
                            const Puzzled__V1__Histogram *times)
{
    uint64_t count = 0;
    for (size_t i = 0; i < times->n_counts; i++) {
        char bound[32] = "+Inf";
        if (i < times->n_bounds_us)
            snprintf(bound, sizeof bound, "%g", (double)times->bounds_us[i] / 1e6);
        count += times->counts[i];
        fprintf(out, "puzzled_%s_bucket{plugin=\"%s\",le=\"%s\"} %" PRIu64 "\n", name, plugin,
                bound, count);
    }
    fprintf(out, "puzzled_%s_sum{plugin=\"%s\"} %.6f\n", name, plugin, (double)times->sum_us / 1e6);
    fprintf(out, "puzzled_%s_count{plugin=\"%s\"} %" PRIu64 "\n", name, plugin, count);
}

static void write_histograms(FILE *out, const stats_reply *stats)
{
    declare(out, "queue_seconds", "histogram", "From a job's arrival until its plugin was called.");
    for (size_t i = 0; i < stats->n_plugins; i++)
        if (*stats->plugins[i]->name)
            write_histogram(out, "queue_seconds", stats->plugins[i]->name,
                            stats->plugins[i]->queue_time);
    declare(out, "solve_seconds", "histogram", "Time inside the plugin.");
    for (size_t i = 0; i < stats->n_plugins; i++)
        if (*stats->plugins[i]->name)
            write_histogram(out, "solve_seconds", stats->plugins[i]->name,
                            stats->plugins[i]->solve_time);
}

static void write_store(FILE *out, const Puzzled__V1__StoreStats *stats)
{
    declare(out, "store_jobs", "gauge", "Jobs in the whole store.");
    fprintf(out,
            "puzzled_store_jobs{state=\"waiting\"} %" PRIu64 "\n"
            "puzzled_store_jobs{state=\"running\"} %" PRIu64 "\n"
            "puzzled_store_jobs{state=\"finished\"} %" PRIu64 "\n",
            stats->waiting_jobs, stats->running_jobs, stats->finished_jobs);
    write_single(out, "store_bytes", "gauge", "Stored jobs and their results.", stats->bytes);
    write_single(out, "store_max_bytes", "gauge", "The store's limit.", stats->max_bytes);
    write_single(out, "store_reachable", "gauge", "Whether the database answers.",
                 (uint64_t)stats->reachable);
    write_single(out, "store_errors_total", "counter", "Operations that the database failed.",
                 stats->errors);
}

void prometheus_write(FILE *out, const stats_reply *stats)
{
    write_jobs(out, stats);
    write_by_plugin(out, stats);
    write_cpu_time(out, stats);
    write_histograms(out, stats);
    if (stats->store)
        write_store(out, stats->store);
    write_single(out, "queue_bytes", "gauge", "Unfinished jobs and unsent replies.",
                 stats->queue_bytes);
    write_single(out, "active_clients", "gauge", "Clients with unfinished jobs or unsent replies.",
                 stats->active_clients);
    write_single(out, "dropped_replies_total", "counter",
                 "Final replies whose client had left or did not read.", stats->dropped_replies);
    write_single(out, "stalled_clients_total", "counter",
                 "Clients that were discarded for not reading.", stats->stalled_clients);
    write_single(out, "killed_jobs_total", "counter", "Jobs that a kill request stopped.",
                 stats->killed_jobs);
    write_single(out, "refused_connections_total", "counter",
                 "Connections that were closed for lack of descriptors.",
                 stats->refused_connections);
    write_single(out, "refused_files_total", "counter", "Plugin files that were refused.",
                 stats->refused_files);
    write_single(out, "dropped_log_lines_total", "counter",
                 "Log lines that were lost, because the reader was too slow or the write failed.",
                 stats->dropped_log_lines);
    write_single(out, "uptime_seconds", "gauge", "Time since the daemon started.",
                 stats->uptime_ms / 1000);
}

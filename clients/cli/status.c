/* ping and stats. */
#include "commands.h"
#include "json.h"
#include "rows.h"

#include <stdlib.h>

static void print_ping(const ProtobufCMessage *message)
{
    const Puzzled__V1__PingReply *ping = (const void *)message;
    console_line(stdout, "puzzled %s, plugin ABI %u.%u", ping->version, ping->abi_major,
                 ping->abi_minor);
    const Puzzled__V1__Limits *limits = ping->limits;
    if (!limits)
        return;
    print_count("--cores", limits->cores);
    print_count("--workers", limits->max_workers);
    print_bytes("--worker-memory", limits->worker_memory_bytes);
    print_bytes("--max-request", limits->max_request_bytes);
    print_bytes("--max-answer", limits->max_answer_bytes);
    print_bytes("--max-queue", limits->max_queue_bytes);
    print_seconds("--timeout", limits->default_timeout_ms);
    print_seconds("--max-timeout", limits->max_timeout_ms);
    print_count("items in a batch", limits->max_batch_items);
    print_text("store", ping->store_id);
}

static void print_times(const char *label, const Puzzled__V1__Histogram *times)
{
    uint64_t total = 0;
    for (size_t i = 0; times && i < times->n_counts; i++)
        total += times->counts[i];
    if (total == 0)
        return;
    printf("  %-18s mean %.3f ms", label, (double)times->sum_us / (double)total / 1000);
    uint64_t below = 0;
    for (size_t i = 0; i < times->n_bounds_us && i < times->n_counts; i++) {
        below += times->counts[i];
        if (below >= total - total / 100) {
            printf(", 99%% within %g ms", (double)times->bounds_us[i] / 1000);
            break;
        }
    }
    putchar('\n');
}

static void print_plugin(const Puzzled__V1__PluginStats *plugin)
{
    if (!*plugin->name && plugin->n_jobs == 0)
        return;
    console_line(stdout, "%s", *plugin->name ? plugin->name : "(no plugin)");
    for (size_t i = 0; i < plugin->n_jobs; i++) {
        char *status = enum_name(&puzzled__v1__status__descriptor, (int)plugin->jobs[i]->status);
        print_count(status, plugin->jobs[i]->count);
        free(status);
    }
    if (!*plugin->name)
        return;
    print_count("waiting jobs", plugin->waiting_jobs);
    print_count("running jobs", plugin->running_jobs);
    print_count("paused jobs", plugin->paused_jobs);
    print_count("pauses", plugin->pauses);
    print_count("published answers", plugin->published_answers);
    print_count("checkpoints", plugin->checkpoints);
    print_seconds("CPU time", plugin->cpu_us / 1000);
    print_count("workers", plugin->workers);
    print_count("worker restarts", plugin->worker_restarts);
    print_count("reloads", plugin->reloads);
    print_times("queue time", plugin->queue_time);
    print_times("solve time", plugin->solve_time);
}

static void print_store(const Puzzled__V1__StoreStats *store)
{
    console_line(stdout, "store (%s)%s", store->engine, store->reachable ? "" : ": unreachable");
    print_count("waiting jobs", store->waiting_jobs);
    print_count("running jobs", store->running_jobs);
    print_count("finished jobs", store->finished_jobs);
    print_bytes("size", store->bytes);
    print_bytes("size limit", store->max_bytes);
    print_count("errors", store->errors);
}

static void print_stats(const ProtobufCMessage *message)
{
    const Puzzled__V1__StatsReply *stats = (const void *)message;
    puts("puzzled");
    print_seconds("uptime", stats->uptime_ms);
    print_count("active clients", stats->active_clients);
    print_bytes("queue", stats->queue_bytes);
    print_count("dropped replies", stats->dropped_replies);
    print_count("stalled clients", stats->stalled_clients);
    print_count("refused files", stats->refused_files);
    print_count("refused peers", stats->refused_connections);
    print_count("dropped log lines", stats->dropped_log_lines);
    print_count("killed jobs", stats->killed_jobs);
    if (stats->store)
        print_store(stats->store);
    for (size_t i = 0; i < stats->n_plugins; i++)
        print_plugin(stats->plugins[i]);
}

static exit_status show(session *daemon, puzzled_client_kind kind,
                        const ProtobufCMessageDescriptor *type,
                        void (*print)(const ProtobufCMessage *message))
{
    exit_status status;
    ProtobufCMessage *message = session_ask(daemon, kind, type, &status);
    if (message) {
        (daemon->json ? json_print_message : print)(message);
        protobuf_c_message_free_unpacked(message, NULL);
    }
    return status;
}

exit_status command_ping(session *daemon, const arguments *args)
{
    (void)args;
    return show(daemon, PUZZLED_CLIENT_PING, &puzzled__v1__ping_reply__descriptor, print_ping);
}

exit_status command_stats(session *daemon, const arguments *args)
{
    (void)args;
    return show(daemon, PUZZLED_CLIENT_STATS, &puzzled__v1__stats_reply__descriptor, print_stats);
}

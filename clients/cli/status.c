/* ping and stats. */
#include "commands.h"
#include "json.h"

#include <inttypes.h>
#include <stdlib.h>

static void print_count(const char *label, uint64_t count)
{
    printf("  %-18s %" PRIu64 "\n", label, count);
}

static void print_bytes(const char *label, uint64_t bytes)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB"};
    double amount = (double)bytes;
    size_t unit = 0;
    for (; amount >= 1024 && unit + 1 < sizeof units / sizeof *units; unit++)
        amount /= 1024;
    printf("  %-18s %.4g %s\n", label, amount, units[unit]);
}

static void print_seconds(const char *label, uint64_t millis)
{
    printf("  %-18s %.12g s\n", label, (double)millis / 1000);
}

static void print_ping(const ProtobufCMessage *message)
{
    const Puzzled__V1__PingReply *ping = (const void *)message;
    console_line(stdout, "puzzled %s, plugin ABI %u.%u", ping->version, ping->abi_major,
                 ping->abi_minor);
    const Puzzled__V1__Limits *limits = ping->limits;
    if (!limits)
        return;
    print_count("--workers", limits->max_workers);
    print_bytes("--worker-memory", limits->worker_memory_bytes);
    print_bytes("--max-request", limits->max_request_bytes);
    print_bytes("--max-answer", limits->max_answer_bytes);
    print_bytes("--max-queue", limits->max_queue_bytes);
    print_seconds("--timeout", limits->default_timeout_ms);
    print_seconds("--max-timeout", limits->max_timeout_ms);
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
    print_count("workers", plugin->workers);
    print_count("worker restarts", plugin->worker_restarts);
    print_count("reloads", plugin->reloads);
    print_times("queue time", plugin->queue_time);
    print_times("solve time", plugin->solve_time);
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

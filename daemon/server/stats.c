#include "server/stats.h"

#include "base/alloc.h"
#include "net/descriptors.h"

typedef Puzzled__V1__StatsReply stats_reply;
typedef Puzzled__V1__PluginStats wire_plugin_stats;

/* A PluginStats with all that it points to. */
typedef struct entry {
    wire_plugin_stats stats;
    Puzzled__V1__Histogram queue_time, solve_time;
    Puzzled__V1__StatusCount counts[STATUS_COUNT], *count_list[STATUS_COUNT];
} entry;

static Puzzled__V1__Histogram *describe_histogram(Puzzled__V1__Histogram *to, const histogram *from)
{
    puzzled__v1__histogram__init(to);
    to->n_bounds_us = HISTOGRAM_BOUNDS;
    to->bounds_us = (uint64_t *)histogram_bounds_us;
    to->n_counts = HISTOGRAM_BOUNDS + 1;
    to->counts = (uint64_t *)from->counts;
    to->sum_us = from->sum_us;
    return to;
}

static wire_plugin_stats *describe_stats(entry *to, const plugin_stats *from)
{
    wire_plugin_stats *stats = &to->stats;
    puzzled__v1__plugin_stats__init(stats);
    stats->name = (char *)from->plugin;
    stats->worker_restarts = from->worker_restarts;
    stats->reloads = from->reloads;
    stats->pauses = from->pauses;
    stats->published_answers = from->published_answers;
    stats->checkpoints = from->checkpoints;
    stats->cpu_us = from->cpu_us;
    stats->queue_time = describe_histogram(&to->queue_time, &from->queue_time);
    stats->solve_time = describe_histogram(&to->solve_time, &from->solve_time);
    stats->jobs = to->count_list;
    for (int status = 0; status < STATUS_COUNT; status++) {
        if (from->jobs[status] == 0)
            continue;
        Puzzled__V1__StatusCount *count = stats->jobs[stats->n_jobs++] = &to->counts[status];
        puzzled__v1__status_count__init(count);
        count->status = status;
        count->count = from->jobs[status];
    }
    return stats;
}

static wire_plugin_stats *describe_pool(entry *to, const pool *from)
{
    wire_plugin_stats *stats = describe_stats(to, &from->queue.stats);
    pool_census census = pool_count(from);
    /* Of the jobs that a worker holds, one has started at most. */
    stats->running_jobs = from->queue.running;
    stats->paused_jobs = from->queue.paused;
    stats->waiting_jobs =
        from->queue.waiting + census.held_jobs - stats->running_jobs - stats->paused_jobs;
    stats->workers = (uint32_t)census.all;
    return stats;
}

stats_reply *stats_new(const stats_sources *from)
{
    size_t most = 1;
    const slot *each;
    TAILQ_FOREACH (each, &from->plugins->slots, in_registry)
        most++;
    stats_reply *self = must(malloc(sizeof *self + sizeof *self->store +
                                    most * (sizeof(entry) + sizeof(wire_plugin_stats *))));
    Puzzled__V1__StoreStats *of_store = (Puzzled__V1__StoreStats *)(self + 1);
    entry *entries = (entry *)(of_store + 1);

    const connections *all = from->connections;
    puzzled__v1__stats_reply__init(self);
    self->uptime_ms = (uint64_t)(all->timers->now - from->started) / MILLISECOND;
    self->active_clients = connections_count_active(all);
    self->queue_bytes = usage_total(all->admission.all);
    self->dropped_replies = all->dropped_replies;
    self->stalled_clients = all->stalled;
    self->refused_connections = descriptors_refusals();
    self->store = store_stats(from->store, of_store);
    self->killed_jobs = from->jobs->killed;
    self->dropped_log_lines = log_dropped_lines();
    self->refused_files = from->plugins->past_refusals;

    self->plugins = (wire_plugin_stats **)(entries + most);
    self->plugins[self->n_plugins++] = describe_stats(entries++, from->nameless);
    TAILQ_FOREACH (each, &from->plugins->slots, in_registry) {
        self->refused_files += each->refusals;
        if (slot_has_figures(each))
            self->plugins[self->n_plugins++] = describe_pool(entries++, &each->pool);
    }
    return self;
}

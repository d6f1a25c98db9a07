/* compare: runs every plugin on every file. */
#include "commands.h"
#include "csv.h"
#include "interrupt.h"
#include "pipeline.h"
#include "plot.h"
#include "report.h"
#include "summary.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef Puzzled__V1__PluginInfo plugin_info;

typedef struct comparison {
    session *daemon;
    const arguments *args;
    char *names;                      /* what the plugins of `all` point into */
    puzzled_client_request *requests; /* for each plugin */
    const plugin_info *checker;       /* or NULL */
    further_files further;
    size_t made, reported;
    scores all;
    bool has_found_fault; /* a contradiction or a wrong answer */
    FILE *csv, *plot;
} comparison;

/* Preparing */

static bool declares(const plugin_info *plugin, const char *option)
{
    for (size_t i = 0; i < plugin->n_options; i++)
        if (strcmp(plugin->options[i]->name, option) == 0)
            return true;
    return false;
}

/* A plugin gets the options that it declares. The caller frees them. */
static puzzled_client_request request_for(const plugin_info *plugin, const arguments *args)
{
    puzzled_client_request request = job_request(PUZZLED_CLIENT_SOLVE, args);
    puzzled_client_pair *options = allocated(calloc(args->option_count + 1, sizeof *options));
    request.plugin = plugin->name;
    request.options = options;
    request.option_count = 0;
    for (size_t i = 0; i < args->option_count; i++)
        if (declares(plugin, args->options[i].key))
            options[request.option_count++] = args->options[i];
    return request;
}

static exit_status find_plugins(comparison *self)
{
    const arguments *args = self->args;
    words *plugins = &self->all.plugins;
    char *rest = self->names = allocated(strdup(args->operands.items[0]));
    plugins->items = allocated(calloc(strlen(rest) + 1, sizeof *plugins->items));
    self->requests = allocated(calloc(strlen(rest) + 1, sizeof *self->requests));
    for (const char *name; (name = strsep(&rest, ", "));) {
        const plugin_info *plugin = session_plugin(self->daemon, name);
        if (!*name)
            continue;
        if (!plugin)
            return complain(EXIT_USAGE, "no plugin '%s' is serving; see `puzzlectl plugins`", name);
        if (plugin->settings && args->run_timeout_ms > plugin->settings->max_timeout_ms)
            return complain(EXIT_USAGE, "--run-timeout is longer than %s's max_timeout of %g s",
                            name, plugin->settings->max_timeout_ms / 1000.0);
        self->requests[plugins->count] = request_for(plugin, args);
        plugins->items[plugins->count++] = name;
    }
    if (plugins->count == 0)
        return complain(EXIT_USAGE, "compare needs the names of plugins, separated by commas");
    self->checker = args->checker ? session_plugin(self->daemon, args->checker) : NULL;
    if (args->checker && !(self->checker && self->checker->can_check))
        return complain(EXIT_USAGE, "--check: no plugin '%s' that can check is serving",
                        args->checker);
    return EXIT_OK;
}

static exit_status check_options(const comparison *self)
{
    for (size_t i = 0; i < self->args->option_count; i++) {
        const char *key = self->args->options[i].key;
        bool is_known = self->checker && declares(self->checker, key);
        for (size_t j = 0; j < self->all.plugins.count; j++)
            is_known |= declares(session_plugin(self->daemon, self->all.plugins.items[j]), key);
        if (!is_known)
            return complain(EXIT_USAGE, "none of these plugins has the option '%s'", key);
    }
    return EXIT_OK;
}

static bool is_same_file(const char *path, const struct stat *file)
{
    struct stat other;
    return stat(path, &other) == 0 && other.st_dev == file->st_dev && other.st_ino == file->st_ino;
}

/* Each file is read anew for each plugin, so a pipe would be empty for all but the first. */
static exit_status check_files(const comparison *self)
{
    const char *outputs[] = {self->args->csv_file, self->args->plot_file};
    for (size_t i = 0; i < self->all.files.count; i++) {
        const char *path = self->all.files.items[i];
        struct stat file;
        if (stat(path, &file) != 0)
            return complain(EXIT_USAGE, "%s: %s", path, strerror(errno));
        if (!S_ISREG(file.st_mode) || strcmp(path, "-") == 0)
            return complain(EXIT_USAGE, "%s: compare takes plain files, such as FOLDER/*", path);
        for (size_t j = 0; j < 2; j++)
            if (outputs[j] && is_same_file(outputs[j], &file))
                return complain(EXIT_USAGE, "%s is one of the puzzles, and would be overwritten",
                                outputs[j]);
    }
    return EXIT_OK;
}

static exit_status open_output(FILE **file, const char *path)
{
    *file = path ? fopen(path, "we") : NULL;
    return *file || !path ? EXIT_OK : complain(EXIT_USAGE, "%s: %s", path, strerror(errno));
}

static exit_status close_output(FILE *file, const char *path)
{
    if (!file)
        return EXIT_OK;
    bool has_failed = ferror(file);
    return fclose(file) == 0 && !has_failed ? EXIT_OK
                                            : complain(EXIT_TROUBLE, "cannot write %s", path);
}

/* Running */

static source_state next_run(void *state, job *next, size_t max_bytes)
{
    comparison *self = state;
    size_t plugins = self->all.plugins.count;
    if (self->made == plugins * self->all.files.count || max_bytes == 0)
        return SOURCE_ENDED;
    next->request = self->requests[self->made % plugins];
    next->about.puzzle_file = self->all.files.items[self->made++ / plugins];
    next->about.names_plugin = true;
    job_read_files(next, &self->further, max_bytes);
    return SOURCE_READY;
}

static bool reads(const plugin_info *plugin, const char *format)
{
    for (size_t i = 0; i < plugin->n_formats; i++)
        if (plugin->formats[i]->readable && strcmp(plugin->formats[i]->name, format) == 0)
            return true;
    return false;
}

static puzzled_client_reply *check_answer(const comparison *self, const job *done,
                                          const puzzled_client_reply *reply)
{
    puzzled_client_request request = request_for(self->checker, self->args);
    request.kind = PUZZLED_CLIENT_CHECK;
    request.run_timeout_ms = self->checker->settings ? self->checker->settings->timeout_ms : 0;
    request.puzzle = done->request.puzzle;
    request.puzzle_size = done->request.puzzle_size;
    request.answer = reply->data;
    request.answer_size = reply->size;
    request.answer_format = reads(self->checker, reply->format) ? reply->format : NULL;
    puzzled_client_reply *verdict = session_call(self->daemon, NULL, &request);
    free((void *)request.options);
    return verdict;
}

static bool rejects(const puzzled_client_reply *verdict)
{
    return verdict->status == PUZZLED_STATUS_WRONG_ANSWER ||
           (verdict->status == PUZZLED_STATUS_INVALID_INPUT &&
            (verdict->in_answer || verdict->line == 0));
}

static void tell(const job *done, const char *what, const puzzled_client_reply *reply)
{
    console_line(stderr, "%s: %s: %s%s%s%s", done->about.puzzle_file, done->request.plugin, what,
                 puzzled_client_status_name(reply->status), *reply->message ? ": " : "",
                 reply->message);
}

static exit_status record_run(comparison *self, run *measured, const job *done,
                              const puzzled_client_reply *reply)
{
    *measured = run_of_reply(reply);
    if (self->daemon->json)
        report_job(&done->about, reply, true);
    if (self->csv)
        csv_add(self->csv, &done->about, reply);
    bool is_miss = measured->ending == RUN_UNMEASURED;
    if (is_miss && interrupt_has_come())
        return EXIT_TROUBLE;
    if (is_miss || (measured->ending == RUN_FAILED && !measured->has_answer))
        tell(done, is_miss ? "not measured: " : "", reply);
    return !is_miss                                      ? EXIT_OK
           : exit_status_of(reply->status) == EXIT_USAGE ? EXIT_USAGE
                                                         : EXIT_TROUBLE;
}

/* An answer that the checker rejects is recorded with the checker's verdict. */
static exit_status judge_run(comparison *self, run *measured, const job *done,
                             const puzzled_client_reply *reply)
{
    if (!self->checker || reply->status != PUZZLED_STATUS_OK)
        return record_run(self, measured, done, reply);
    puzzled_client_reply *verdict = check_answer(self, done, reply), judged = *reply;
    exit_status status = EXIT_OK;
    if (rejects(verdict)) {
        judged.status = PUZZLED_STATUS_WRONG_ANSWER;
        judged.message = verdict->message;
        self->has_found_fault = true;
    } else if (verdict->status != PUZZLED_STATUS_OK) {
        tell(done, "not checked: ", verdict);
        status = EXIT_TROUBLE;
    }
    status = worse(status, record_run(self, measured, done, &judged));
    puzzled_client_reply_destroy(verdict);
    return status;
}

static exit_status report_run(void *state, const job *done, const puzzled_client_reply *reply)
{
    comparison *self = state;
    size_t index = self->reported++, plugins = self->all.plugins.count;
    exit_status status =
        reply ? judge_run(self, &self->all.runs[index], done, reply)
              : report_refusal(&done->about, done->refusal, done->complaint, self->daemon->json);
    if (self->reported % plugins == 0)
        self->has_found_fault |= scores_report_contradictions(&self->all, index / plugins);
    return status;
}

static exit_status run_all(comparison *self)
{
    scores *all = &self->all;
    size_t count = all->plugins.count * all->files.count;
    all->runs = allocated(calloc(count + 1, sizeof *all->runs));
    if (self->csv)
        csv_start(self->csv);
    exit_status status =
        pipeline_run(self->daemon, &(source){next_run, self, .count = count, .report = report_run});
    if (self->reported % all->plugins.count != 0)
        self->has_found_fault |=
            scores_report_contradictions(all, self->reported / all->plugins.count);
    summary_print(all, self->daemon->json ? stderr : stdout);
    if (self->plot)
        plot_write(self->plot, all);
    return self->reported < count ? EXIT_TROUBLE : status;
}

exit_status command_compare(session *daemon, const arguments *args)
{
    if (!args->run_timeout_ms)
        return complain(EXIT_USAGE, "compare needs --run-timeout SECONDS, the limit of each run");
    comparison self = {daemon, args, .further.paths = args->files,
                       .all = {.files = {args->operands.items + 1, args->operands.count - 1},
                               .limit = args->run_timeout_ms / 1000.0}};
    exit_status status = session_require(daemon);
    if (status == EXIT_OK)
        status = find_plugins(&self) != EXIT_OK || check_options(&self) != EXIT_OK ||
                         check_files(&self) != EXIT_OK ||
                         open_output(&self.csv, args->csv_file) != EXIT_OK ||
                         open_output(&self.plot, args->plot_file) != EXIT_OK
                     ? EXIT_USAGE
                     : run_all(&self);
    status = worse(status, close_output(self.csv, args->csv_file));
    status = worse(status, close_output(self.plot, args->plot_file));

    for (size_t i = 0; i < self.all.plugins.count; i++)
        free((void *)self.requests[i].options);
    free(self.requests);
    free(self.all.plugins.items);
    free(self.all.runs);
    free(self.names);
    further_files_close(&self.further);
    return self.has_found_fault ? EXIT_NO : status;
}

/* Serves a program as a plugin. Each call starts a command of NAME.conf, and turns the way in which
 * it ends into an outcome. */

#include "base/files.h"
#include "child.h"
#include "descendants.h"
#include "environment.h"
#include "files.h"
#include "job_folder.h"
#include "settings/adapter.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_STATUSES = 256, DEFAULT_WRONG_EXIT = 1 };

typedef struct command {
    char path[PATH_MAX];
    char *const *words;
    puzzled_outcome outcomes[EXIT_STATUSES];
} command;

static puzzled_plugin plugin;
static puzzled_option options[SETTINGS_MAX_PAIRS + 1];
static size_t option_count;
static command solver, checker, generator;
static const char *working_folder, *cache_dir;
static adapter_link *worker;
static job_folder folder;

/* Running a job */

static void describe_job(environment *variables, const command *self, const puzzled_job *job)
{
    environment_begin(variables, option_count + 5);
    if (!getenv("HOME"))
        environment_add(variables, "HOME=%s", folder.path);
    if (!getenv("TMPDIR"))
        environment_add(variables, "TMPDIR=%s", folder.path);
    for (size_t i = 0; i < option_count; i++)
        environment_add_option(variables, options[i].name, job->host->option(job, options[i].name));
    if (cache_dir)
        environment_add(variables, "PUZZLED_CACHE_DIR=%s", cache_dir);
    double seconds = job->host->time_left(job);
    if (isfinite(seconds))
        environment_add(variables, "PUZZLED_TIME_LEFT=%.3f", seconds);
    if (self == &checker)
        environment_add(variables, "PUZZLED_ANSWER=" CHILD_ANSWER_PATH);
    if (self == &generator)
        environment_add(variables, "PUZZLED_SEED=%" PRIu64, job->seed);
}

static puzzled_outcome explain_no_start(const command *self, const puzzled_job *job, int error)
{
    if (error == E2BIG)
        return job->host->fail(job, PUZZLED_TOO_LARGE, "the options are too long for a program");
    return job->host->fail(job, error == ENOMEM ? PUZZLED_OUT_OF_MEMORY : PUZZLED_FAILED,
                           "cannot start %s: %s%s", self->path, strerror(error),
                           error == ENOEXEC ? "; a script's first line must start with #!" : "");
}

static puzzled_outcome explain_failure(const command *self, const puzzled_job *job,
                                       const child_result *end)
{
    error_text how;
    int number = WTERMSIG(end->wait_status);
    if (WIFEXITED(end->wait_status))
        error_text_set(&how, "exited with status %d", WEXITSTATUS(end->wait_status));
    else if (sigabbrev_np(number))
        error_text_set(&how, "was killed by SIG%s", sigabbrev_np(number));
    else
        error_text_set(&how, "was killed by signal %d", number);
    if (number == SIGSEGV)
        error_text_append(&how, " (a bug, or too little stack or memory in NAME.conf)");
    return job->host->fail(job, PUZZLED_FAILED, "%.100s %s%s%s", self->words[0], how.chars,
                           *end->last_errors.chars ? ": " : "", end->last_errors.chars);
}

static puzzled_outcome judge(const command *self, const puzzled_job *job, const child_result *end)
{
    if (end->wrote_too_much)
        return job->host->fail(job, PUZZLED_TOO_LARGE,
                               "the answer is larger than the limit of %zu bytes (--max-answer)",
                               job->max_output);
    puzzled_outcome outcome = WIFEXITED(end->wait_status)
                                  ? self->outcomes[WEXITSTATUS(end->wait_status)]
                                  : PUZZLED_FAILED;
    /* After SIGTERM, only a solver that exits in good order has a best answer. Whatever else was
     * printed may be cut short, and a check that was interrupted has judged nothing. */
    if (end->was_stopped && !(self == &solver && outcome == PUZZLED_OK && end->output_size > 0))
        return PUZZLED_STOPPED;
    if (outcome == PUZZLED_FAILED)
        return explain_failure(self, job, end);
    if (outcome != PUZZLED_OK && *end->last_errors.chars)
        return job->host->fail(job, outcome, "%s", end->last_errors.chars);
    return outcome;
}

static puzzled_outcome run(const command *self, const puzzled_job *job)
{
    if (!job_folder_make(&folder, worker->home_dir))
        return job->host->fail(job, PUZZLED_FAILED, "cannot make the job's folder: %s",
                               strerror(errno));
    environment variables;
    describe_job(&variables, self, job);
    child_plan plan = {.path = self->path,
                       .folder = working_folder ? working_folder : folder.path,
                       .arguments = self->words,
                       .environment = variables.entries,
                       .gets_answer = self == &checker};
    child_result end;
    int error = variables.lacks_memory ? ENOMEM : child_run(&plan, job, &end);
    environment_release(&variables);
    worker->is_spent = !folder_remove(folder.path);
    return error ? explain_no_start(self, job, error) : judge(self, job, &end);
}

static puzzled_outcome solve(const puzzled_job *job)
{
    return run(&solver, job);
}

static puzzled_outcome check(const puzzled_job *job)
{
    return run(&checker, job);
}

static puzzled_outcome generate(const puzzled_job *job)
{
    return run(&generator, job);
}

static puzzled_outcome init(const puzzled_setup *setup)
{
    cache_dir = setup->cache_dir;
    working_folder = access(setup->data_dir, X_OK) == 0 ? setup->data_dir : NULL;
    if (!descendants_adopt())
        return setup->host->fail(NULL, PUZZLED_FAILED, "cannot watch over child processes: %s",
                                 strerror(errno));
    return PUZZLED_OK;
}

/* Taking the settings */

/* Returns how many statuses there are. */
static size_t give_meaning(command *self, const exit_statuses *statuses, puzzled_outcome outcome)
{
    size_t count = 0;
    for (size_t status = 0; status < EXIT_STATUSES; status++) {
        if (statuses->has[status]) {
            self->outcomes[status] = outcome;
            count++;
        }
    }
    return count;
}

static void set_outcomes(const program_settings *program)
{
    for (size_t status = 0; status < EXIT_STATUSES; status++)
        solver.outcomes[status] = checker.outcomes[status] = generator.outcomes[status] =
            status == 0 ? PUZZLED_OK : PUZZLED_FAILED;
    give_meaning(&solver, &program->ok_exit, PUZZLED_OK);
    give_meaning(&solver, &program->unsolvable_exit, PUZZLED_UNSOLVABLE);
    if (give_meaning(&checker, &program->wrong_exit, PUZZLED_WRONG_ANSWER) == 0)
        checker.outcomes[DEFAULT_WRONG_EXIT] = PUZZLED_WRONG_ANSWER;
    give_meaning(&solver, &program->invalid_exit, PUZZLED_INVALID_INPUT);
    give_meaning(&checker, &program->invalid_exit, PUZZLED_INVALID_INPUT);
    give_meaning(&generator, &program->invalid_exit, PUZZLED_INVALID_INPUT);
}

static bool find_command(command *self, const char *key, const program_command *given,
                         const char *data_dir, error_text *why)
{
    self->words = given->words;
    return !given->line || files_find_program(self->path, key, given->words[0], data_dir, why);
}

static bool declare_options(const setting_pairs *given, error_text *why)
{
    for (; option_count < given->count; option_count++) {
        const setting_pair *pair = &given->items[option_count];
        for (size_t i = 0; i < option_count; i++)
            if (environment_confuses(options[i].name, pair->name))
                return refuse(why,
                              "line %u: the options %s and %s would be one variable; rename one",
                              pair->line, options[i].name, pair->name);
        options[option_count] = (puzzled_option){pair->name, pair->value};
    }
    return true;
}

bool puzzled_program_configure(const char *name, const char *data_dir,
                               const plugin_settings *settings, adapter_link *link, error_text *why)
{
    worker = link;
    const program_settings *program = &settings->program;
    plugin = (puzzled_plugin){
        .abi = PUZZLED_ABI,
        .name = name,
        .version = program->version ? program->version : "unversioned",
        .summary = program->summary,
        .options = options,
        .solve = solve,
        .check = program->check_command.line ? check : NULL,
        .generate = program->generate_command.line ? generate : NULL,
        .init = init,
    };
    set_outcomes(program);
    return find_command(&solver, "command", &program->command, data_dir, why) &&
           find_command(&checker, "check_command", &program->check_command, data_dir, why) &&
           find_command(&generator, "generate_command", &program->generate_command, data_dir,
                        why) &&
           declare_options(&settings->options, why) &&
           (!program->example || files_read_example(&plugin.example, &plugin.example_size,
                                                    program->example, data_dir, why));
}

const puzzled_plugin *puzzled_plugin_entry(void)
{
    return &plugin;
}

/* Serves a program as a plugin: takes its settings, and hands each call to a process of its own or
 * to the resident one. */

#include "descendants.h"
#include "environment.h"
#include "files.h"
#include "one_shot.h"
#include "resident.h"

#include <errno.h>
#include <unistd.h>

enum { DEFAULT_WRONG_EXIT = 1 };

static puzzled_plugin plugin;
static puzzled_option options[SETTINGS_MAX_PAIRS + 1];
static program whole = {.options = options};
static command solver = {.call = "solve", .key = "command"},
               checker = {.call = "check", .key = "check_command"},
               generator = {.call = "generate", .key = "generate_command"};

static puzzled_outcome run(const command *self, const puzzled_job *job)
{
    if (self->is_resident)
        return resident_run(self, job);
    resident_end();
    return one_shot_run(self, job);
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
    whole.cache_dir = setup->cache_dir;
    whole.data_dir = access(setup->data_dir, X_OK) == 0 ? setup->data_dir : NULL;
    if (!descendants_adopt())
        return setup->host->fail(NULL, PUZZLED_FAILED, "cannot watch over child processes: %s",
                                 strerror(errno));
    if (solver.is_resident)
        resident_warm_up(&solver);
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

static void set_outcomes(const program_settings *given)
{
    for (size_t status = 0; status < EXIT_STATUSES; status++)
        solver.outcomes[status] = checker.outcomes[status] = generator.outcomes[status] =
            status == 0 ? PUZZLED_OK : PUZZLED_FAILED;
    give_meaning(&solver, &given->ok_exit, PUZZLED_OK);
    give_meaning(&solver, &given->unsolvable_exit, PUZZLED_UNSOLVABLE);
    if (give_meaning(&checker, &given->wrong_exit, PUZZLED_WRONG_ANSWER) == 0)
        checker.outcomes[DEFAULT_WRONG_EXIT] = PUZZLED_WRONG_ANSWER;
    give_meaning(&solver, &given->invalid_exit, PUZZLED_INVALID_INPUT);
    give_meaning(&checker, &given->invalid_exit, PUZZLED_INVALID_INPUT);
    give_meaning(&generator, &given->invalid_exit, PUZZLED_INVALID_INPUT);
}

static bool prepare(command *self, const program_command *given, const char *data_dir,
                    error_text *why)
{
    const program_settings *settings = &whole.settings->program;
    if (!given->line)
        return true;
    self->program = &whole;
    self->words = given->words;
    self->is_resident = settings->resident && strcmp(given->line, settings->command.line) == 0;
    return files_find_program(self->path, self->key, given->words[0], data_dir, why) &&
           command_check(self, why);
}

static bool check_resident(const program_settings *given, error_text *why)
{
    for (pattern_id pattern = 0; given->resident && pattern < PATTERN_COUNT; pattern++)
        if (given->patterns[pattern])
            return refuse(why, "a resident program answers in JSON, and has no use for patterns "
                               "such as answer_end or objective; remove them");
    return true;
}

static bool declare_options(const setting_pairs *given, error_text *why)
{
    for (size_t option_count = 0; option_count < given->count; option_count++) {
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
    const program_settings *given = &settings->program;
    whole.name = name;
    whole.settings = settings;
    whole.worker = link;
    plugin = (puzzled_plugin){
        .abi = PUZZLED_ABI,
        .name = name,
        .version = given->version ? given->version : "unversioned",
        .summary = given->summary,
        .options = options,
        .solve = solve,
        .check = given->check_command.line ? check : NULL,
        .generate = given->generate_command.line ? generate : NULL,
        .init = init,
        .fini = resident_end,
    };
    set_outcomes(given);
    return declare_options(&settings->options, why) && check_resident(given, why) &&
           prepare(&solver, &given->command, data_dir, why) &&
           prepare(&checker, &given->check_command, data_dir, why) &&
           prepare(&generator, &given->generate_command, data_dir, why) &&
           (!given->example || files_read_example(&plugin.example, &plugin.example_size,
                                                  given->example, data_dir, why));
}

const puzzled_plugin *puzzled_plugin_entry(void)
{
    return &plugin;
}

#include "host/job_args.h"

#include "base/name.h"

#include <sched.h>
#include <sys/param.h>

__attribute__((cold)) static bool refuse_format(const vtable *table, const char *name,
                                                uint32_t flag, error_text *why)
{
    const char *verb = flag == PUZZLED_FORMAT_READ ? "read" : "write";
    error_text_set(why, "%s does not %s the format \"%.100s\"; it %ss ", table->plugin.name, verb,
                   name, verb);
    size_t listed = 0;
    for (size_t i = 0; i < table->format_count; i++)
        if (table->formats[i].flags & flag)
            error_text_append(why, "%s%s", listed++ ? ", " : "", table->formats[i].name);
    if (listed == 0)
        error_text_append(why, "only one, which has no name");
    return false;
}

static bool check_format(const vtable *table, const char *name, uint32_t flag, error_text *why)
{
    return !*name || vtable_format(table, name, flag) || refuse_format(table, name, flag, why);
}

static bool set_option(job_args *self, const vtable *table, const char *name, const char *value,
                       error_text *why)
{
    size_t found = vtable_find_option(table, name);
    if (found == table->option_count)
        return vtable_refuse_option(table, name, why);
    self->values[found] = value;
    return true;
}

static size_t count_threads(job_args *self, const vtable *table)
{
    size_t asked = job_threads_asked(job_args_option(self, table, "threads"));
    cpu_set_t cores;
    if (asked == 1 || sched_getaffinity(0, sizeof cores, &cores) != 0)
        return asked;
    return MIN(asked, (size_t)CPU_COUNT(&cores));
}

puzzled_outcome job_args_read(job_args *self, const vtable *table, const job_record *from,
                              error_text *why)
{
    const puzzled_plugin *plugin = &table->plugin;
    const char *strings = from->strings;
    puzzled_job *job = &self->job;
    *job = (puzzled_job){
        .struct_size = sizeof *job,
        .puzzle = job_record_puzzle(from),
        .puzzle_size = from->puzzle_size,
        .answer = job_record_answer(from),
        .answer_size = from->answer_size,
        .seed = from->seed,
        .files = self->files,
        .file_count = from->file_count,
    };
    job->format = job_record_next_string(&strings);
    job->output_format = job_record_next_string(&strings);
    job->answer_format = job_record_next_string(&strings);
    job->puzzle_name = job_record_next_string(&strings);
    if (from->file_count > 0)
        job_record_read_files(from, self->files);

    self->call = from->call == JOB_SOLVE   ? plugin->solve
                 : from->call == JOB_CHECK ? plugin->check
                                           : plugin->generate;
    if (!self->call) {
        error_text_set(why, "%s cannot %s", plugin->name,
                       from->call == JOB_CHECK ? "check answers" : "generate puzzles");
        return PUZZLED_UNSUPPORTED;
    }
    if (!check_format(table, job->format, PUZZLED_FORMAT_READ, why) ||
        !check_format(table, job->answer_format, PUZZLED_FORMAT_READ, why) ||
        !check_format(table, job->output_format, PUZZLED_FORMAT_WRITE, why))
        return PUZZLED_INVALID_INPUT;

    if (!self->has_defaults)
        for (size_t i = 0; i < table->option_count; i++)
            self->values[i] = table->options[i].default_value;
    self->has_defaults = from->option_count == 0;
    for (size_t i = 0; i < from->option_count; i++) {
        const char *name = job_record_next_string(&strings);
        if (!set_option(self, table, name, job_record_next_string(&strings), why))
            return PUZZLED_INVALID_INPUT;
    }
    job->threads = from->threads ? from->threads : count_threads(self, table);
    return PUZZLED_OK;
}

/* A plugin asks with the same few string literals in every job, so the address of a name predicts
 * the option. Mostly it is the very literal that the plugin's list has. */
const char *job_args_option(job_args *self, const vtable *table, const char *name)
{
    uint8_t *guess = &self->guesses[(uintptr_t)name % sizeof self->guesses];
    if (*guess < table->option_count &&
        (name == table->options[*guess].name || name_equals(name, table->options[*guess].name)))
        return self->values[*guess];
    size_t found = vtable_find_option(table, name);
    *guess = (uint8_t)found;
    return found < table->option_count ? self->values[found] : NULL;
}

const char *job_args_output_format(const job_args *self, const vtable *table)
{
    if (*self->job.output_format)
        return self->job.output_format;
    if (vtable_format(table, self->job.format, PUZZLED_FORMAT_WRITE))
        return self->job.format;
    const char *only = "";
    for (size_t i = 0, written = 0; i < table->format_count; i++)
        if (table->formats[i].flags & PUZZLED_FORMAT_WRITE)
            only = written++ ? "" : table->formats[i].name;
    return only;
}

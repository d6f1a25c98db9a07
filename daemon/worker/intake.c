#include "worker/intake.h"

#include "base/name.h"

static const char *next_string(const char **at)
{
    const char *string = *at;
    *at += strlen(string) + 1;
    return string;
}

static bool check_format(const vtable *table, const char *name, uint32_t flag, phrase *why)
{
    if (!*name || vtable_format(table, name, flag))
        return true;
    const char *verb = flag == PUZZLED_FORMAT_READ ? "read" : "write";
    phrase_set(why, "%s does not %s the format \"%.100s\"; it %ss ", table->plugin.name, verb, name,
               verb);
    size_t listed = 0;
    for (size_t i = 0; i < table->format_count; i++)
        if (table->formats[i].flags & flag)
            phrase_append(why, "%s%s", listed++ ? ", " : "", table->formats[i].name);
    if (listed == 0)
        phrase_append(why, "only one, which has no name");
    return false;
}

static size_t find_option(const vtable *table, const char *name)
{
    size_t i = 0;
    while (i < table->option_count && !name_equals(table->options[i].name, name))
        i++;
    return i;
}

static bool set_option(intake *self, const vtable *table, const char *name, const char *value,
                       phrase *why)
{
    size_t found = find_option(table, name);
    if (found < table->option_count) {
        self->values[found] = value;
        return true;
    }
    phrase_set(why, "%s has no option \"%.100s\"; it has %s", table->plugin.name, name,
               table->option_count ? "" : "none");
    for (size_t i = 0; i < table->option_count; i++)
        phrase_append(why, "%s%s", i ? ", " : "", table->options[i].name);
    return false;
}

puzzled_outcome intake_read(intake *self, const vtable *table, const order *from, phrase *why)
{
    const puzzled_plugin *plugin = &table->plugin;
    const char *strings = from->strings;
    puzzled_job *job = &self->job;
    *job = (puzzled_job){
        .struct_size = sizeof *job,
        .puzzle = order_puzzle(from),
        .puzzle_size = from->puzzle_size,
        .answer = order_answer(from),
        .answer_size = from->answer_size,
        .seed = from->seed,
    };
    job->format = next_string(&strings);
    job->output_format = next_string(&strings);
    job->answer_format = next_string(&strings);

    self->call = from->call == ORDER_SOLVE   ? plugin->solve
                 : from->call == ORDER_CHECK ? plugin->check
                                             : plugin->generate;
    if (!self->call) {
        phrase_set(why, "%s cannot %s", plugin->name,
                   from->call == ORDER_CHECK ? "check answers" : "generate puzzles");
        return PUZZLED_UNSUPPORTED;
    }
    if (!check_format(table, job->format, PUZZLED_FORMAT_READ, why) ||
        !check_format(table, job->answer_format, PUZZLED_FORMAT_READ, why) ||
        !check_format(table, job->output_format, PUZZLED_FORMAT_WRITE, why))
        return PUZZLED_INVALID_INPUT;

    for (size_t i = 0; i < table->option_count; i++)
        self->values[i] = table->options[i].default_value;
    for (size_t i = 0; i < from->option_count; i++) {
        const char *name = next_string(&strings);
        if (!set_option(self, table, name, next_string(&strings), why))
            return PUZZLED_INVALID_INPUT;
    }
    return PUZZLED_OK;
}

const char *intake_option(const intake *self, const vtable *table, const char *name)
{
    size_t found = find_option(table, name);
    return found < table->option_count ? self->values[found] : NULL;
}

const char *intake_output_format(const intake *self, const vtable *table)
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

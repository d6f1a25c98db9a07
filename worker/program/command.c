#include "command.h"

#include "child.h"

#include <ctype.h>
#include <math.h>

/* The most that {seconds} says. In milliseconds, it still fits an int. */
#define MOST_SECONDS 2e6

static const char *const slot_names[SLOT_OPTION] = {"puzzle",     "files",   "answer",
                                                    "checkpoint", "seconds", "milliseconds"};

typedef struct slot {
    const char *start, *end; /* with its braces */
    slot_kind kind;
    const char *name;
} slot;

static bool is_slot(const char *at, const char *name)
{
    size_t length = strlen(name);
    return strncmp(at + 1, name, length) == 0 && at[length + 1] == '}';
}

/* Finds the next placeholder in a word, from `at`. A shell's ${puzzle} is none. */
static bool find_slot(const command *self, const char *word, const char *at, slot *found)
{
    for (; (at = strchr(at, '{')); at++) {
        *found = (slot){.start = at, .kind = SLOT_OPTION};
        for (const puzzled_option *each = self->program->options; each->name; each++)
            if (is_slot(at, each->name))
                found->name = each->name;
        for (slot_kind kind = 0; !found->name && kind < SLOT_OPTION; kind++)
            if (is_slot(at, slot_names[kind]))
                *found = (slot){.start = at, .kind = kind, .name = slot_names[kind]};
        if (found->name && (at == word || at[-1] != '$')) {
            found->end = at + strlen(found->name) + 2;
            return true;
        }
    }
    return false;
}

/* Returns what is wrong with it, or NULL. */
static const char *find_fault(const command *self, const char *word, const slot *found)
{
    if (self->is_resident)
        return "changes with each job, and a resident program starts once; read it from the job's "
               "line instead";
    if (found->kind == SLOT_FILES && (found->start > word || *found->end))
        return "must be a word of its own";
    bool is_solvers = found->kind == SLOT_FILES || found->kind == SLOT_CHECKPOINT;
    return is_solvers && !command_is_for(self, "solve") ? "is only for command" : NULL;
}

bool command_check(command *self, error_text *why)
{
    slot found;
    for (char *const *word = self->words + 1; *word; word++) {
        for (const char *at = *word; find_slot(self, *word, at, &found); at = found.end) {
            const char *fault = find_fault(self, *word, &found);
            if (fault)
                return refuse(why, "%s: {%s} %s", self->key, found.name, fault);
            self->uses[found.kind] = true;
        }
    }
    return true;
}

const char *command_option(const puzzled_job *job, const char *name)
{
    static char threads[24];
    if (strcmp(name, "threads") != 0)
        return job->host->option(job, name);
    snprintf(threads, sizeof threads, "%zu", job->threads);
    return threads;
}

/* A tenth of the time, up to 5 s, is left for writing the answer. It is never 0, which many solvers
 * take for no limit. */
static double time_to_tell(const puzzled_job *job, double per_second)
{
    double left = fmin(job->host->time_left(job), MOST_SECONDS);
    return fmax(floor((left - fmin(left / 10, 5)) * per_second), 1);
}

static bool is_number(const char *value)
{
    char *end;
    return isfinite(strtod(value, &end)) && !*end &&
           value[strspn(value, "+-.0123456789eE")] == '\0';
}

static bool is_plain(const char *value)
{
    while (isalnum((unsigned char)*value) || (*value && strchr("_.,+-", *value)))
        value++;
    return !*value;
}

/* A word with blanks in it is most likely a script, as after `sh -c`. */
static bool check_value(const char *value, const char *name, const char *word, bool starts_word,
                        error_text *why)
{
    if (starts_word && *value == '-' && !is_number(value))
        return refuse(why, "the option %s may start with '-' only if it is a number", name);
    return !strpbrk(word, " \t") || is_plain(value) ||
           refuse(why, "the option %s may have only letters, digits and _ . , + -", name);
}

static bool expand_word(const command *self, const char *word, const puzzled_job *job,
                        const job_folder *folder, FILE *out, error_text *why)
{
    slot found;
    const char *at = word;
    for (; find_slot(self, word, at, &found); at = found.end) {
        fwrite(at, 1, (size_t)(found.start - at), out);
        if (found.kind == SLOT_PUZZLE) {
            fputs(folder->puzzle, out);
        } else if (found.kind == SLOT_ANSWER) {
            fputs(command_is_for(self, "check") ? CHILD_ANSWER_PATH : folder->answer, out);
        } else if (found.kind == SLOT_CHECKPOINT) {
            fputs(folder->checkpoint, out);
        } else if (found.kind != SLOT_OPTION) {
            fprintf(out, "%.0f", time_to_tell(job, found.kind == SLOT_SECONDS ? 1 : 1000));
        } else {
            const char *value = command_option(job, found.name);
            if (!check_value(value, found.name, word, ftell(out) == 0, why))
                return false;
            fputs(value, out);
        }
    }
    fputs(at, out);
    return true;
}

bool command_expand(const command *self, const puzzled_job *job, const job_folder *folder,
                    string_list *arguments, error_text *why)
{
    bool is_sound = true;
    string_list_add(arguments, must(strdup(self->words[0])));
    for (char *const *word = self->words + 1; is_sound && *word; word++) {
        slot found;
        if (find_slot(self, *word, *word, &found) && found.kind == SLOT_FILES) {
            for (size_t i = 0; i < job->file_count; i++)
                string_list_add(arguments, join_path(folder->inputs, job->files[i].name));
            continue;
        }
        char *text = NULL;
        size_t size;
        FILE *out = must(open_memstream(&text, &size));
        is_sound = expand_word(self, *word, job, folder, out, why);
        string_list_add(arguments, must(fclose(out) == 0 ? text : NULL));
    }
    string_list_add(arguments, NULL);
    return is_sound;
}

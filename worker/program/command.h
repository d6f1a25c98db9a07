/* A command of NAME.conf, and the arguments that it becomes for a job. */
#pragma once

#include "job_folder.h"
#include "settings/adapter.h"

/* What a plugin's commands share. */
typedef struct program {
    const char *name;
    const plugin_settings *settings;
    const puzzled_option *options;    /* ends with a NULL name */
    const char *data_dir, *cache_dir; /* each may be NULL */
    adapter_link *worker;
} program;

typedef enum {
    SLOT_PUZZLE,
    SLOT_FILES,
    SLOT_ANSWER,
    SLOT_CHECKPOINT,
    SLOT_SECONDS,
    SLOT_MILLISECONDS,
    SLOT_OPTION,
    SLOT_COUNT
} slot_kind;

enum { EXIT_STATUSES = 256 };

typedef struct command {
    const char *call, *key; /* as in "check" and "check_command" */
    const program *program;
    char path[PATH_MAX];
    char *const *words;
    bool is_resident;
    bool uses[SLOT_COUNT]; /* the placeholders in its words */
    puzzled_outcome outcomes[EXIT_STATUSES];
} command;

static inline bool command_is_for(const command *self, const char *call)
{
    return strcmp(self->call, call) == 0;
}

/* Fills in `uses`, and refuses a placeholder that cannot work where it stands. */
bool command_check(command *self, error_text *why);

/* An option's value for the program. That of `threads` is the cores that the job was given. It
 * lives until the next call. */
const char *command_option(const puzzled_job *job, const char *name);

/* Fills `arguments`, and ends them with NULL. False if an option's value cannot stand where its
 * placeholder does. */
bool command_expand(const command *self, const puzzled_job *job, const job_folder *folder,
                    string_list *arguments, error_text *why);

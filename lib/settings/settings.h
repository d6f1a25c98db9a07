/* A plugin's settings: what its NAME.conf says, and the daemon's defaults for the rest. */
#pragma once

#include "base/error_text.h"
#include "base/plugin_limits.h"
#include "settings/values.h"

enum { SETTINGS_MAX_SIZE = 64 * 1024, SETTINGS_MAX_PAIRS = 256, RACE_MAX_MEMBERS = 16 };

/* A line under [environment] or [options]. */
typedef struct setting_pair {
    char *name, *value; /* the value may be empty */
    unsigned line;
} setting_pair;

typedef struct setting_pairs {
    setting_pair *items;
    size_t count;
} setting_pairs;

/* What a line of a program's output can say. */
typedef enum {
    PATTERN_ANSWER_START,
    PATTERN_ANSWER_END,
    PATTERN_OBJECTIVE,
    PATTERN_BOUND,
    PATTERN_OPTIMAL,
    PATTERN_UNSOLVABLE,
    PATTERN_INVALID,
    PATTERN_GAVE_UP,
    PATTERN_STOPPED,
    PATTERN_COUNT
} pattern_id;

/* A program that serves as a plugin. What the file leaves out is NULL or empty. */
typedef struct program_settings {
    program_command command, check_command, generate_command;
    exit_statuses ok_exit, unsolvable_exit, invalid_exit, wrong_exit; /* no status is in two */
    char *version, *summary, *example;
    string_list suffix;
    regex_t *patterns[PATTERN_COUNT];
    puzzled_sense sense;
    int stop_signal;
    bool resident;
} program_settings;

typedef struct plugin_settings {
    char *text; /* a copy of the file, with a NUL after it and none in it */
    size_t size;
    plugin_limits limits;
    setting_pairs environment, options;
    string_list read, inherit; /* paths, and names of variables */
    char *library;    /* the file to serve instead of NAME.so, as it was written; or NULL */
    string_list race; /* the members' names, all different; or none */
    program_settings program;
} plugin_settings;

/* Reads the text of a NAME.conf, which may be empty. Returns NULL after a mistake, and `why` then
 * reads like "line 3: ...". */
plugin_settings *settings_parse(const char *text, size_t size, const plugin_limits *defaults,
                                error_text *why);

/* NULL is allowed. */
void settings_destroy(plugin_settings *self);

static inline bool settings_name_a_program(const plugin_settings *self)
{
    return self->program.command.line != NULL;
}

static inline bool settings_name_a_race(const plugin_settings *self)
{
    return self->race.count > 0;
}

static inline bool settings_name_a_library(const plugin_settings *self)
{
    return !settings_name_a_program(self) && !settings_name_a_race(self);
}

/* The key by which the settings say what to serve, or NULL if they leave that to NAME.so. */
static inline const char *settings_source_key(const plugin_settings *self)
{
    return settings_name_a_program(self) ? "command"
           : settings_name_a_race(self)  ? "race"
           : self->library               ? "library"
                                         : NULL;
}

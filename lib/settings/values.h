/* The types of value that a setting can have. */
#pragma once

#include "base/string_list.h"

#include <puzzled/plugin.h>
#include <regex.h>

typedef struct value_type {
    /* Stores a value in `target`, and returns NULL or else what it expected. */
    const char *(*read)(const char *value, void *target);
    /* Or NULL. It is also called for a target that was not read, or whose reading failed. */
    void (*release)(void *target);
    bool keeps_quotes; /* otherwise those around the whole value are removed first */
} value_type;

typedef struct program_command {
    char *line;   /* as it was written, or NULL */
    char **words; /* ends with NULL, as for execv */
} program_command;

typedef struct exit_statuses {
    bool has[256];
} exit_statuses;

extern const value_type size_value, warm_value, workers_value; /* uint64_t */
extern const value_type seconds_value;                         /* nanos */
extern const value_type text_value, version_value;             /* char * */
extern const value_type list_value;                            /* string_list: a, b c, "d, e" */
extern const value_type command_value;                         /* program_command */
extern const value_type statuses_value;                        /* exit_statuses */
extern const value_type names_value, suffixes_value;           /* string_list */
extern const value_type pattern_value, capture_value;          /* regex_t * */
extern const value_type sense_value;                           /* puzzled_sense */
extern const value_type signal_value;                          /* int */
extern const value_type boolean_value;                         /* bool */

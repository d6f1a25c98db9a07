/* The private seam between a host and the bundled adapter that serves a program as a plugin. */
#pragma once

#include "channel/channel.h"
#include "settings/settings.h"

#include <puzzled/plugin.h>

/* What a worker shares with its adapter. In puzzled-run it is all zero. */
typedef struct adapter_link {
    const char *home_dir; /* for the folders of jobs */
    channel *shared;
    bool is_spent; /* the adapter asks for a new worker before the next job */
} adapter_link;

/* If the settings name a program, the host calls this before puzzled_plugin_entry, which must then
 * describe a plugin called `name`. The arguments live as long as the process. False refuses the
 * plugin. */
PUZZLED_EXPORT bool puzzled_program_configure(const char *name, const char *data_dir,
                                              const plugin_settings *settings, adapter_link *link,
                                              error_text *why);

/* What a job's `host` really points to. */
typedef struct adapter_host {
    puzzled_host host;
    /* Call it before a job's call returns. `unreaped_cpu` is all the CPU time so far of a program
     * that lives on, or else 0. `peak_memory` is the most that the program had in this job. */
    void (*set_child_costs)(const puzzled_job *job, nanos unreaped_cpu, uint64_t peak_memory);
} adapter_host;

/* The name of the memfds that hold a program's input, which does not count as its memory. */
#define ADAPTER_INPUT_NAME "puzzled-input"

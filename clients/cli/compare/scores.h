/* What `compare` has measured, and what follows from it. */
#pragma once

#include "arguments.h"

/* After the first, from best to worst. */
typedef enum ending {
    RUN_UNMEASURED, /* it was not run, or was cut short through no fault of its plugin */
    RUN_SOLVED,     /* to its end: with an answer, or a proof that there is none */
    RUN_TIMED_OUT,  /* with or without an answer so far */
    RUN_FAILED,
} ending;

/* One plugin on one file. */
typedef struct run {
    ending ending;
    bool has_answer, is_optimal, is_unsolvable;
    puzzled_client_sense sense;
    double objective; /* or NaN */
    double seconds, cpu_seconds;
    uint64_t peak_memory_bytes;
} run;

typedef struct scores {
    words plugins;
    words files;
    double limit; /* the run timeout, in seconds */
    run *runs;    /* file by file, with one for each plugin */
} scores;

run run_of_reply(const puzzled_client_reply *reply);

/* Whether every plugin has been measured on a file. Only such files count, so that all plugins are
 * judged on the same ones. */
bool scores_count_file(const scores *self, size_t file);

/* A plugin's run. For the plugin after the last, it is the quickest run that ended best. */
const run *scores_run(const scores *self, size_t file, size_t plugin);

/* A plugin's name, or that of the one after the last. */
const char *scores_name(const scores *self, size_t plugin);

/* Whether no plugin's answer to that file has a better objective than this one. */
bool scores_is_best(const scores *self, size_t file, const run *candidate);

typedef struct solved_file {
    size_t file;
    double seconds;
} solved_file;

/* The files that count and that a plugin has solved, quickest first, for the caller to free. */
solved_file *scores_solved(const scores *self, size_t plugin, size_t *count);

/* Names each pair of runs on a file that cannot both be right, and returns whether there is one. */
bool scores_report_contradictions(const scores *self, size_t file);

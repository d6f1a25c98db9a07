/* Turns a job record into the job that a plugin sees, holding it to the plugin's description. */
#pragma once

#include "channel/job_record.h"
#include "host/vtable.h"

typedef struct job_args {
    puzzled_outcome (*call)(const puzzled_job *job);
    puzzled_job job; /* points into the record; the caller adds what is not there */
    const char *values[VTABLE_MAX_LIST]; /* of the plugin's options, in their order */
    puzzled_file files[JOB_MAX_FILES];
    bool has_defaults;    /* the last job left all of them so; clear it for another plugin */
    uint8_t guesses[256]; /* see job_args_option */
} job_args;

/* Returns PUZZLED_OK, or else how the job ends, with `why` naming the choices. */
puzzled_outcome job_args_read(job_args *self, const vtable *table, const job_record *from,
                              error_text *why);

/* NULL for an option that has no value or does not exist. */
const char *job_args_option(job_args *self, const vtable *table, const char *name);

/* The output's format if the plugin does not name it. */
const char *job_args_output_format(const job_args *self, const vtable *table);

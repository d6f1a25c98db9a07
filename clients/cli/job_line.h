/* A line of `puzzlectl batch`, as a job. */
#pragma once

#include "job.h"
#include "object_parser.h"

typedef struct job_line {
    puzzled_client_request defaults; /* what the flags say */
    object_parser parser;

    /* While a line is read. */
    job *job;
    char *room;    /* in the job's memory, for the next string */
    int field;     /* whose value comes next, or -1 for an unknown one */
    unsigned seen; /* a bit for each field */
    unsigned set;  /* the same, without those that are null */
    const char *option_name;
    size_t most_options;
} job_line;

void job_line_init(job_line *self, const puzzled_client_request *defaults);
void job_line_close(job_line *self);

/* Fills in a job that has its line number. A mistake in the line becomes its refusal. */
void job_line_read(job_line *self, job *next, const char *text, size_t size);

/* Refuses the job, with a message that names its line, unless it is refused already. */
void job_refuse(job *self, puzzled_client_status status, const char *format, ...) PRINTF_LIKE(3);

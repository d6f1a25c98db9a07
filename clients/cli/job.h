/* A job of the pipeline, and the files that it is made of. */
#pragma once

#include "arguments.h"
#include "subject.h"

typedef struct job {
    puzzled_client_request request;
    subject about;
    bool could_be_text; /* its command takes --text */
    void *memory[3];    /* what the other fields point to, which is freed after the report */
    /* Set if the job cannot be sent: its status, and a message that names the file or line. */
    puzzled_client_status refusal;
    const char *complaint;
} job;

/* The files of --file, which all jobs of a command share. Zero it, and set `paths`. */
typedef struct further_files {
    words paths;
    puzzled_client_file *items; /* they are read once, since one may be a pipe */
    puzzled_client_status refusal;
    char *complaint;
} further_files;

/* A request for the plugin that the first operand names, with all that the flags say. */
puzzled_client_request job_request(puzzled_client_kind kind, const arguments *args);

/* Reads the files that the job's subject names, and `further`, into its request. One that cannot be
 * read or has more than `max_bytes` becomes its refusal. With 0 for that, nothing is read. */
void job_read_files(job *self, further_files *further, size_t max_bytes);

size_t job_input_size(const job *self);
void job_close(job *self);
void further_files_close(further_files *self);

/* A crash file holds a job that crashed its worker, with all that it takes to run the job again.
 *
 *     puzzled crash 1
 *     plugin 22
 *     /srv/plugins/sudoku.so
 *     puzzle 5
 *     hello
 *     end 0
 *
 * The first line has the format's version. Each field is a line with its name and its size in
 * bytes, then those bytes and a newline. A reader skips fields that it does not know, so only a
 * change to the meaning of a field needs a new version. docs/plugins.md lists the fields. */
#pragma once

#include "base/error_text.h"
#include "channel/job_record.h"

#include <stdio.h>

typedef struct crash_file {
    const char *plugin;   /* the path of its file */
    const char *sha256;   /* of the library that crashed */
    const char *settings; /* the path of its NAME.conf; NULL or empty if there is none */
    const char *backtrace;
    job_input job; /* whose lists lie below */
    job_lists lists;
} crash_file;

/* The caller checks the stream for errors. */
void crash_file_write(const crash_file *self, FILE *out);

/* Reads `size` bytes that may hold anything. It changes them, and the result points into them. */
bool crash_file_read(crash_file *self, char *bytes, size_t size, error_text *why);

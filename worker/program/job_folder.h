/* A job's own folder, which is its HOME and its TMPDIR. The client's files lie in a subfolder, so
 * that none can pass for a program's settings, such as .bashrc. */
#pragma once

#include "base/clock.h"
#include "base/string_list.h"

#include <dirent.h>
#include <limits.h>
#include <puzzled/plugin.h>
#include <sys/stat.h>

typedef struct job_folder {
    char path[PATH_MAX - 2 * NAME_MAX], inputs[PATH_MAX - NAME_MAX - 1];
    char puzzle[PATH_MAX], answer[PATH_MAX], checkpoint[PATH_MAX];
    DIR *entries;      /* while the folder is kept for another job, or may be */
    struct stat saved; /* the checkpoint that the host has */
    nanos saved_at;
} job_folder;

/* All that return false set errno. */

/* Gives `self`, which starts as zero, an empty folder with a new name. It lies in `parent`, which
 * someone else removes in the end, or with NULL among the system's temporary files. */
bool job_folder_make(job_folder *self, const char *parent);

/* Returns whether nothing is left of the job. */
bool job_folder_clear(job_folder *self);

/* Writes the puzzle, with one of these endings, and the further files. */
bool job_folder_add_inputs(job_folder *self, const puzzled_job *job, const string_list *suffixes);
/* Writes the one that the job resumes from, if any. */
bool job_folder_add_checkpoint(job_folder *self, const puzzled_job *job);

/* Saves the checkpoint if it has changed: at most once a second, unless it `is_last`. */
void job_folder_save_checkpoint(job_folder *self, const puzzled_job *job, bool is_last);

/* Opens a file that the program has written, unless it is a link, a pipe or the like. Or -1. */
int job_folder_open(const char *path, struct stat *status);

/* Takes the folder out of the paths in a message, since the client knows only its files' names. */
void job_folder_shorten_paths(const job_folder *self, char *message);

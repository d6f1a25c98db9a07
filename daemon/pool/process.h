/* Starts and ends worker processes. Each leads a process group, with its monitor in it. */
#pragma once

#include "pool/version.h"

#include <sys/types.h>

/* The daemon's ends of a new worker. The caller closes them. */
typedef struct process {
    pid_t pid;
    int pidfd;    /* readable once the process has ended */
    int doorbell; /* see channel.h */
    int output;   /* its standard output and error */
} process;

/* Returns false with errno set. */
bool process_start(process *self, const config *settings, const version *plugin, int channel_fd);

/* Kills the process, and any that it has started. */
void process_kill(pid_t pid);

/* Kills what is left of the process, waits for it, and returns its wait status. */
int process_reap(pid_t pid);

/* As in "was killed by SIGSEGV (Segmentation fault)" or "exited with status 3". */
void process_describe_end(int wait_status, error_text *words);

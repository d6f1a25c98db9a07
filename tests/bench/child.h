/* The processes that the benchmark starts. None outlives it. */
#pragma once

#include <sys/types.h>

/* A TCP port on loopback that is free now. */
int child_free_port(void);

/* Runs a program from PATH, or a function of this one, with its output thrown away. */
pid_t child_exec(const char *const arguments[]);
pid_t child_fork(void (*serve)(int port), int port);

void child_await_port(int port);
void child_stop(pid_t pid);

/* A program that stays, and takes its jobs in turn as lines of JSON. */
#pragma once

#include "command.h"

/* Starts it ahead of its first job, which will say so if that fails. */
void resident_warm_up(const command *from);

puzzled_outcome resident_run(const command *from, const puzzled_job *job);

/* Kills it, if it is running. The next job starts it again. */
void resident_end(void);

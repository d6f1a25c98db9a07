/* A job as a process of its own, whose output and exit status become the outcome. */
#pragma once

#include "command.h"

puzzled_outcome one_shot_run(const command *from, const puzzled_job *job);

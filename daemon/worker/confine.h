/* What a worker gives up before any plugin code runs. None of it needs root, or can be undone. */
#pragma once

#include "base/error_text.h"

#include <stdint.h>

/* Past `bytes` of address space malloc returns NULL, and when the whole machine is short of memory
 * the kernel picks this process before the daemon. */
bool confine_memory(uint64_t bytes, error_text *why);

/* Leaves computing, threads and reading files. Every other system call fails with EPERM. */
bool confine_system_calls(error_text *why);

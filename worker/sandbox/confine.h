/* What a worker gives up before any plugin code runs. None of it needs root, or can be undone. */
#pragma once

#include "base/error_text.h"
#include "sandbox/allow_list.h"

#include <stdint.h>

/* Whether this process runs under AddressSanitizer, which maps terabytes, or test-plugin says that
 * its program does. */
bool confine_is_sanitized(void);

/* Past `bytes` of private memory that can be written, malloc returns NULL. The kernel leaves the
 * stack and shared memory out of that count, so the monitor measures the total. */
bool confine_memory(uint64_t bytes, error_text *why);

/* Leaves a worker of root's only its way past the modes of files. With the rest, it could read
 * other processes through /proc. */
bool confine_capabilities(error_text *why);

/* Whether the kernel has Landlock. */
bool confine_can_limit_files(void);

/* Whether confine_files also keeps signals to this process and those that it starts. */
bool confine_can_limit_signals(void);

/* Any other use of a file then fails with EACCES. */
bool confine_files(const allow_list *files, error_text *why);

/* What a worker gives up before any plugin code runs. None of it needs root, or can be undone. */
#pragma once

#include "base/error_text.h"
#include "base/string_list.h"

#include <stdint.h>

/* Whether this process runs under AddressSanitizer, which maps terabytes, or test-plugin says that
 * its program does. */
bool confine_is_sanitized(void);

/* Past `bytes` of private memory that can be written, malloc returns NULL. The kernel leaves the
 * stack and shared memory out of that count, so the monitor measures the total. */
bool confine_memory(uint64_t bytes, error_text *why);

/* Whether the kernel can keep a process's writing inside one folder. */
bool confine_can_limit_writing(void);

/* Whether confine_files also keeps signals to this process and those that it starts. */
bool confine_can_limit_signals(void);

/* Leaves writing to /dev/null and below `folder`, which may be NULL, and reading to that folder and
 * all but the secrets. The rest fails with EACCES. */
bool confine_files(const char *folder, const string_list *secrets, error_text *why);

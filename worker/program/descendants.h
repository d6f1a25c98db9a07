/* The processes that this one has started, and those that they have started in turn. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* From now on, a descendant whose parent ends becomes a child of this process, and so cannot get
 * out of sight. Returns false, with errno set, if it fails. */
bool descendants_adopt(void);

/* Those of any process, and not that one itself. */
void descendants_signal(pid_t ancestor, int signal_number);

/* Kills them, and returns once none is left. It costs one system call if there are none. */
void descendants_end(void);

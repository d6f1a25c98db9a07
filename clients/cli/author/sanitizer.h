/* Plugins that are built with AddressSanitizer. Its library must be the first in a process, so a
 * worker has to preload it, and it maps terabytes, so a worker can have no memory limit. */
#pragma once

#include <stdbool.h>

/* Looks at STEM.so, and at the programs of STEM.conf and STEM.d. If one is built with it, or the
 * worker is, this sets the environment for the daemon that is about to start, and returns true.
 * `preload` becomes the library that is preloaded, for the caller to free, or NULL. */
bool sanitizer_prepare(const char *stem, char **preload);

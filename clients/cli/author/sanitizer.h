/* Plugins that are built with AddressSanitizer. Its library must be the first in a process, so a
 * worker has to preload it, and it maps terabytes, so a worker can have no memory limit. */
#pragma once

/* Looks at STEM.so, and at the programs of STEM.conf and STEM.d. If one is built with it, this sets
 * the environment for the daemon that is about to start. Returns the library that is then
 * preloaded, for the caller to free, or NULL. */
char *sanitizer_prepare(const char *stem);

/* What the daemon needs of the kernel. */
#pragma once

#include "base/error_text.h"

/* False if no worker could run here. It logs a warning if workers cannot be kept from files. */
bool kernel_check(error_text *why);

/* Ctrl-C. */
#pragma once

#include <stdbool.h>

/* From now on the first Ctrl-C is only noted, unless it is ignored. Returns false, and does
 * nothing, if it has been called before. */
bool interrupt_catch(void);

bool interrupt_has_come(void);

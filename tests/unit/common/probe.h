#pragma once

#include "call.h"

/* Runs a function as a plugin's solve, with the real host. It has the options "goal" and "value".
 */
call_result probe(puzzled_outcome (*solve)(const puzzled_job *job), call request);

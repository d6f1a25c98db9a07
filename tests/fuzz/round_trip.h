/* What a puzzle's fuzz target demands of its plugin: no fault, no failure without a message, and no
 * answer that its own check refuses. */
#pragma once

#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "call.h"

#define PICK(list, byte) (list)[(uint8_t)((byte) - '0') % (sizeof(list) / sizeof *(list))]

static inline call_result run(const call *request)
{
    call_result result = call_plugin(puzzled_plugin_entry(), request);
    bool is_silent =
        result.outcome != PUZZLED_OK && result.outcome != PUZZLED_STOPPED && !*result.message;
    if (result.outcome == PUZZLED_FAILED || is_silent) {
        warnx("outcome %d: %s", result.outcome, result.message);
        abort();
    }
    return result;
}

static inline void solve_and_check(call request)
{
    call_result solved = run(&request);
    bool is_picture = strcmp(solved.format, "art") == 0 || strcmp(solved.format, "svg") == 0;
    if (solved.outcome > PUZZLED_UNSOLVABLE || is_picture)
        return;

    char *answer = memcpy(malloc(solved.size + 1), solved.data, solved.size + 1);
    char *format = strdup(solved.format);
    request.kind = CALL_CHECK;
    request.output_format = NULL;
    request.answer = answer;
    request.answer_size = solved.size;
    request.answer_format = format;
    request.timeout_ms = 0;
    call_result checked = run(&request);
    if (checked.outcome != PUZZLED_OK || checked.steps != solved.steps) {
        warnx("check refuses the answer: %s", checked.message);
        abort();
    }
    free(answer);
    free(format);
}

/* What a puzzle's fuzz target demands of its plugin: no fault, no failure without a message, and no
 * answer that its own check refuses. */
#pragma once

#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "call.h"

#define PICK(list, byte) (list)[(uint8_t)((byte) - '0') % (sizeof(list) / sizeof *(list))]

/* Takes a puzzle and, if "====" follows it, an answer. Then the call is a check, and this is true.
 */
static inline bool take_inputs(call *request, const char *start, const char *end)
{
    enum { MARK_SIZE = 4 };
    const char *mark = memmem(start, (size_t)(end - start), "====", MARK_SIZE);
    /* To call_plugin, a size of 0 means a C string. */
    request->puzzle_size = (size_t)((mark ? mark : end) - start);
    request->puzzle = request->puzzle_size ? start : "";
    if (!mark)
        return false;
    request->kind = CALL_CHECK;
    request->answer_size = (size_t)(end - mark - MARK_SIZE);
    request->answer = request->answer_size ? mark + MARK_SIZE : "";
    return true;
}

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

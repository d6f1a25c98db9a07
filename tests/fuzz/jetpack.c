/* An input is four digits that choose the formats and options, then a puzzle, then optionally
 * "====" and an answer. Whatever solve answers, check must accept. */
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "call.h"

#define PICK(list, byte) (list)[(uint8_t)((byte) - '0') % (sizeof(list) / sizeof *(list))]

enum { CHOICES = 4, MARK_SIZE = 4 };

static call_result run(const call *request)
{
    call_result result = call_plugin(puzzled_plugin_entry(), request);
    if (result.outcome == PUZZLED_FAILED || (result.outcome != PUZZLED_OK && !*result.message)) {
        warnx("outcome %d: %s", result.outcome, result.message);
        abort();
    }
    return result;
}

static void solve_and_check(call request)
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
    call_result checked = run(&request);
    if (checked.outcome != PUZZLED_OK || checked.steps != solved.steps) {
        warnx("check refuses the answer: %s", checked.message);
        abort();
    }
    free(answer);
    free(format);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const inputs[] = {"", "coci", "toggle", "proto"};
    static const char *const outputs[] = {"", "coci", "toggle", "proto", "art", "svg"};
    static const char *const options[][3] = {
        {NULL}, {"goal", "fewest"}, {"finish", "any"}, {"finish", "off"}};
    if (size < CHOICES)
        return 0;
    const char *puzzle = (const char *)data + CHOICES, *end = (const char *)data + size;
    const char *mark = memmem(puzzle, size - CHOICES, "====", MARK_SIZE);

    /* To call_plugin, a size of 0 means a C string. */
    call request = {.format = PICK(inputs, data[0]), .options = PICK(options, data[3])};
    request.puzzle_size = (size_t)((mark ? mark : end) - puzzle);
    request.puzzle = request.puzzle_size ? puzzle : "";
    if (mark) {
        request.kind = CALL_CHECK;
        request.answer_format = PICK(inputs, data[2]);
        request.answer_size = (size_t)(end - mark - MARK_SIZE);
        request.answer = request.answer_size ? mark + MARK_SIZE : "";
        run(&request);
    } else {
        request.output_format = PICK(outputs, data[1]);
        solve_and_check(request);
    }
    return 0;
}

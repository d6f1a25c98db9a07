/* An input is a digit for the puzzle's format and one for the answer's, a line of options as
 * `key=value key=value`, then a puzzle, then optionally "====" and an answer. Without a puzzle,
 * one is generated. Whatever solve answers, check must accept. */
#include "round_trip.h"

enum { CHOICES = 2, MAX_OPTIONS = 6, MAX_LINE = 100, TIMEOUT_MS = 20 };

static const char *const formats[] = {"",      "codechef", "grid", "pbm",  "flip",
                                      "proto", "art",      "svg",  "json", "list"};

/* False if they would have generate make a board that takes long. */
static bool split_options(char *line, const char **options)
{
    for (int i = 0; i < MAX_OPTIONS && line && strchr(line, '='); i++) {
        *options++ = strsep(&line, "=");
        const char *value = *options++ = strsep(&line, " ");
        if (!strchr(value, '/') && strtoul(value, NULL, 10) > 20)
            return false;
    }
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *start = (const char *)data + CHOICES, *end = (const char *)data + size;
    const char *puzzle = size > CHOICES ? memchr(start, '\n', size - CHOICES) : NULL;
    char line[MAX_LINE + 1] = "";
    const char *options[2 * MAX_OPTIONS + 1] = {NULL};
    if (!puzzle || puzzle - start > MAX_LINE)
        return 0;
    memcpy(line, start, (size_t)(puzzle++ - start));
    if (!split_options(line, options))
        return 0;

    call request = {.options = options, .seed = data[0], .timeout_ms = TIMEOUT_MS};
    request.format = puzzle < end ? PICK(formats, data[0]) : NULL;
    if (take_inputs(&request, puzzle, end)) {
        request.answer_format = PICK(formats, data[1]);
        run(&request);
        return 0;
    }
    request.output_format = PICK(formats, data[1]);
    if (puzzle < end) {
        solve_and_check(request);
    } else {
        request.kind = CALL_GENERATE;
        run(&request);
    }
    return 0;
}

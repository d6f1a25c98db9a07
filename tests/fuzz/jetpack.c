/* An input is four digits that choose the formats and options, then a puzzle, then optionally
 * "====" and an answer. Whatever solve answers, check must accept. */
#include "round_trip.h"

enum { CHOICES = 4 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const inputs[] = {"", "coci", "toggle", "proto", "json"};
    static const char *const outputs[] = {"", "coci", "toggle", "proto", "art", "svg", "json"};
    static const char *const options[][7] = {
        {NULL},
        {"goal", "fewest"},
        {"finish", "any"},
        {"finish", "off"},
        {"start_row", "3"},
        {"on", "■"},
        {"columns", "3"},
        {"start_column", "2", "start_on", "true", "start_row", "9"}};
    if (size < CHOICES)
        return 0;
    call request = {.format = PICK(inputs, data[0]), .options = PICK(options, data[3])};
    if (take_inputs(&request, (const char *)data + CHOICES, (const char *)data + size)) {
        request.answer_format = PICK(inputs, data[2]);
        run(&request);
    } else {
        request.output_format = PICK(outputs, data[1]);
        solve_and_check(request);
    }
    return 0;
}

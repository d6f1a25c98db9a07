/* An input is the body of a request. It is refused with a reason, or becomes a job record that
 * holds what was asked and fits a worker's channel. */
#include "jobs/request.h"
#include "base/alloc.h"
#include "channel/channel.h"

#include "require.h"

static const plugin_limits limits = {.timeout = SECOND, .max_timeout = 60 * SECOND};

static const char *require_string(const char *at, const char *expected)
{
    REQUIRE(is_text(at) && strcmp(at, expected ? expected : "") == 0);
    return at + strlen(at) + 1;
}

static void require_input(const char *input, const void *expected, size_t size)
{
    static const char padding[PUZZLED_INPUT_PADDING];
    REQUIRE(size == 0 || memcmp(input, expected, size) == 0);
    REQUIRE(memcmp(input + size, padding, sizeof padding) == 0);
}

static void require_record(const job_input *parts, size_t request_size)
{
    REQUIRE(parts->option_count <= JOB_MAX_OPTIONS);
    REQUIRE(job_record_size(parts) <= request_size + JOB_MAX_STRINGS);
    job_record *written = must(malloc(job_record_size(parts)));
    job_record_write(written, parts);

    const char *at = require_string(written->strings, parts->format);
    at = require_string(at, parts->output_format);
    at = require_string(at, parts->answer_format);
    at = require_string(at, parts->puzzle_name);
    for (size_t i = 0; i < 2 * parts->option_count; i++)
        at = require_string(at, parts->options[i]);
    require_input(job_record_puzzle(written), parts->puzzle, parts->puzzle_size);
    require_input(job_record_answer(written), parts->answer, parts->answer_size);
    puzzled_file files[JOB_MAX_FILES];
    REQUIRE(job_record_is_sound(written, written->size) && job_record_read_files(written, files));
    for (size_t i = 0; i < parts->file_count; i++) {
        const puzzled_file *sent = &parts->files[i];
        require_string(files[i].name, sent->name);
        REQUIRE(!strchr(files[i].name, '/') && files[i].size == sent->size &&
                !files[i].data[sent->size]);
        REQUIRE(sent->size == 0 || memcmp(files[i].data, sent->data, sent->size) == 0);
    }
    free(written);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static unpacker memory;
    request asked;
    error_text why = {""};
    wire_status status = request_read(&asked, &memory, (wire_bytes){data, size}, &why);
    if (status != STATUS(OK)) {
        REQUIRE(status == STATUS(BAD_REQUEST) || status == STATUS(TOO_LARGE) ||
                status == STATUS(UNSUPPORTED));
        REQUIRE(*why.chars && is_text(why.chars));
    } else if (asked.plugin) {
        REQUIRE(is_text(asked.plugin) && is_text(asked.spec.tag) && asked.spec.count > 0);
        if (request_check_timeouts(&asked, &limits, &limits, &why))
            REQUIRE(asked.spec.timeout <= limits.max_timeout);
        request_default_timeout(&asked, &limits);
        REQUIRE(asked.spec.timeout > 0);
        require_record(&asked.spec.input, size);
    } else {
        /* The handler follows this pointer, which every call shares. */
        REQUIRE(asked.message->call_case >= CALL(CANCEL) && asked.message->cancel);
    }
    return 0;
}

/* Any bytes, read as a NAME.conf and as a crash file. */
#include "crash/crash_file.h"
#include "require.h"
#include "settings/settings.h"

static void read_as_settings(const char *bytes, size_t size)
{
    error_text why;
    plugin_settings *settings = settings_parse(bytes, size, &PLUGIN_DEFAULT_LIMITS, &why);
    if (!settings) {
        REQUIRE(is_text(why.chars));
        return;
    }
    const plugin_limits *limits = &settings->limits;
    REQUIRE(limits->timeout > 0 && limits->timeout <= limits->max_timeout);
    REQUIRE(limits->warm <= limits->workers && limits->stack <= limits->memory);
    for (size_t i = 0; i < settings->environment.count; i++)
        REQUIRE(is_text(settings->environment.items[i].name) &&
                is_text(settings->environment.items[i].value));
    for (char **word = settings->program.command.words; word && *word; word++)
        REQUIRE(is_text(*word));
    settings_destroy(settings);
}

/* Whatever is accepted makes a record that the monitor would take for sound. */
static void read_as_crash_file(const char *bytes, size_t size)
{
    static crash_file crash;
    error_text why;
    char *copy = memcpy(malloc(size + 1), bytes, size);
    if (crash_file_read(&crash, copy, size, &why)) {
        job_record *record = malloc(job_record_size(&crash.job));
        job_record_write(record, &crash.job);
        REQUIRE(job_record_is_sound(record, record->size));
        REQUIRE(!job_record_is_sound(record, record->size - 1));
        free(record);
    }
    free(copy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_as_settings((const char *)data, size);
    read_as_crash_file((const char *)data, size);
    return 0;
}

#include "call.h"

#include "host/host.h"
#include "host/solo.h"

#include <err.h>
#include <string.h>

static const report *last;

static const vtable *prepare(const puzzled_plugin *plugin)
{
    static const puzzled_plugin *prepared;
    static vtable table;
    error_text why;
    if (plugin != prepared && !(vtable_adopt(&table, plugin, plugin->name, false, &why) &&
                                host_init(&table, "/nonexistent", NULL, &why)))
        errx(1, "%s", why.chars);
    prepared = plugin;
    return &table;
}

static size_t size_of(const char *input, size_t size)
{
    return size == 0 && input ? strlen(input) : size;
}

call_result call_plugin(const puzzled_plugin *plugin, const call *request)
{
    static const job_call calls[] = {
        [CALL_SOLVE] = JOB_SOLVE, [CALL_CHECK] = JOB_CHECK, [CALL_GENERATE] = JOB_GENERATE};
    job_input parts = {
        .call = calls[request->kind],
        .seed = request->seed,
        .format = request->format,
        .output_format = request->output_format,
        .answer_format = request->answer_format,
        .options = request->options,
        .puzzle = request->puzzle,
        .puzzle_size = size_of(request->puzzle, request->puzzle_size),
        .answer = request->answer,
        .answer_size = size_of(request->answer, request->answer_size),
    };
    while (parts.options && parts.options[2 * parts.option_count])
        parts.option_count++;

    last = solo_run(prepare(plugin), &parts, request->timeout_ms * MILLISECOND);
    const report_facts *facts = &last->facts;
    ((char *)last->data)[facts->data_size] = '\0'; /* the notes there have been copied */
    return (call_result){
        .outcome = facts->outcome,
        .data = last->data,
        .size = facts->data_size,
        .format = last->format,
        .message = last->message,
        .line = facts->input ? facts->line : 0,
        .column = facts->input ? facts->column : 0,
        .steps = facts->steps,
        .optimal = facts->optimal,
        .stopped_early = facts->stopped_early,
        .warning_count = facts->warning_count,
        .first_warning = facts->warning_count ? last->warnings[0] : "",
        .solve_ns = (uint64_t)facts->duration,
    };
}

const char *call_detail(const char *key)
{
    for (size_t i = 0; i < last->facts.detail_count; i++)
        if (strcmp(last->details[i].key, key) == 0)
            return last->details[i].value;
    return NULL;
}

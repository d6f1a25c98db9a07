#include "monitor/crash_report.h"

#include "base/alloc.h"
#include "base/amount.h"
#include "crash/crash_folder.h"
#include "monitor/backtrace.h"

#include <sys/param.h>

static void log_lines(const char *text)
{
    for (const char *end; (end = strchr(text, '\n')); text = end + 1)
        fprintf(stderr, "crash: %.*s\n", (int)(end - text), text);
}

/* Returns the signal and the frames as lines of text, to free. */
static char *describe(const crash_note *note, pid_t worker, const char *file, error_text *place)
{
    char *text;
    size_t size;
    FILE *out = must(open_memstream(&text, &size));
    const char *name = sigabbrev_np(note->signal);
    fprintf(out, "SIG%s%s\n", name ? name : "?", note->overflowed_stack ? ", stack overflow" : "");
    backtrace_print(note, worker, file, out, place);
    return must(fclose(out) == 0 ? text : NULL);
}

static void tell_daemon(const crash_note *note, const error_text *place, channel *shared,
                        const char *name)
{
    error_text cause = {""};
    if (*place->chars)
        error_text_set(&cause, ", in %s", place->chars);
    if (note->overflowed_stack)
        error_text_append(&cause, ", past its stack of %s (stack in %s.conf)",
                          format_bytes(note->overflowed_stack).chars, name);
    channel_note_cause(shared, &cause);
}

static void save_job(const crash_note *note, const char *backtrace, const channel *shared,
                     const channel_plugin *plugin)
{
    crash_file file = {.plugin = plugin->path,
                       .sha256 = plugin->sha256,
                       .settings = plugin->settings_path,
                       .backtrace = backtrace};
    const job_record *job = channel_record_at(shared, note->job_offset);
    if (!job || !*plugin->state_dir)
        return;
    job_record_read(job, &file.job, &file.lists);

    error_text why;
    char *path = crash_folder_save(plugin->state_dir, plugin->name, &file, &why);
    if (path)
        fprintf(stderr, "crash: the job is saved; run it with: puzzled-run --replay %s\n", path);
    else
        fprintf(stderr, "crash: the job is not saved: %s\n", why.chars);
    free(path);
}

void crash_report(crash_note *note, pid_t worker, channel *shared, const channel_plugin *plugin)
{
    error_text place = {""};
    note->frame_count = MIN(note->frame_count, CRASH_MAX_FRAMES);
    char *backtrace = describe(note, worker, plugin->path, &place);
    log_lines(backtrace);
    tell_daemon(note, &place, shared, plugin->name);
    save_job(note, backtrace, shared, plugin);
    free(backtrace);
}

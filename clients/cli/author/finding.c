#include "finding.h"

#include "json.h"

#include <stdarg.h>
#include <string.h>

static void release(finding *self)
{
    free(self->message);
    free(self->printout);
    free(self->command);
}

bool finding_set(finding *self, verdict level, const char *advice, const char *format, ...)
{
    if (self->message && level <= self->verdict)
        return false;
    va_list args;
    va_start(args, format);
    char *message;
    int length = vasprintf(&message, format, args);
    va_end(args);
    release(self);
    *self = (finding){level, allocated(length < 0 ? NULL : message), advice};
    return true;
}

void finding_skip(finding *self, const char *why)
{
    finding_set(self, VERDICT_SKIPPED, NULL, "%s", why);
}

static void print_json(const finding *self, const char *key)
{
    static const char *const names[] = {"passed", "skipped", "warning", "failed"};
    json_print(allocated(json_pack(
        "{s:s, s:s, s:o, s:s*, s:o*, s:s*}", "test", key, "verdict", names[self->verdict],
        "message", json_text(self->message ? self->message : ""), "advice", self->advice,
        "printout", self->printout ? json_text(self->printout) : NULL, "command", self->command)));
}

static void print_lines(const char *label, char *lines)
{
    while (lines && *lines)
        console_line(stdout, "      %s%s", label, strsep(&lines, "\n"));
}

static void print_text(const finding *self, const char *title)
{
    if (self->verdict == VERDICT_PASSED) {
        console_line(stdout, "ok    %s%s%s", title, self->message ? ": " : "",
                     self->message ? self->message : "");
        return;
    }
    if (self->verdict == VERDICT_SKIPPED) {
        console_line(stdout, "skip  %s: %s", title, self->message);
        return;
    }
    console_line(stdout, "%s  %s", self->verdict == VERDICT_WARNED ? "warn" : "FAIL", title);
    print_lines("", self->message);
    print_lines("log: ", self->printout);
    if (self->advice)
        console_line(stdout, "      %s", self->advice);
    if (self->command)
        console_line(stdout, "      To run this job alone: %s", self->command);
}

void finding_report(finding *self, const char *key, const char *title, bool json)
{
    if (json)
        print_json(self, key);
    else
        print_text(self, title);
    fflush(stdout);
    release(self);
}

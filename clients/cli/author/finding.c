#include "finding.h"

#include "json.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

bool finding_skip(finding *self, const char *why)
{
    *self = (finding){.verdict = VERDICT_SKIPPED, .message = allocated(strdup(why))};
    return false;
}

bool finding_fail(finding *self, const char *advice, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *message;
    int length = vasprintf(&message, format, args);
    va_end(args);
    *self = (finding){VERDICT_FAILED, allocated(length < 0 ? NULL : message), advice};
    return false;
}

static bool is_plain(char byte)
{
    return isalnum((unsigned char)byte) || (byte && strchr("./_-+,:", byte));
}

/* A shell command that prints these bytes. */
static void put_printf(FILE *stream, const char *bytes, size_t size)
{
    fputs(size > 0 && *bytes == '-' ? "printf -- '" : "printf '", stream);
    for (size_t i = 0; i < size; i++) {
        if (bytes[i] == '\n')
            fputs("\\n", stream);
        else if (bytes[i] >= ' ' && bytes[i] <= '~' && !strchr("'\\%", bytes[i]))
            fputc(bytes[i], stream);
        else
            fprintf(stream, "\\%03o", (unsigned char)bytes[i]);
    }
    fputc('\'', stream);
}

static void put_argument(FILE *stream, const char *before, const char *word)
{
    if (!word || !*word)
        return;
    size_t plain = 0;
    while (is_plain(word[plain]))
        plain++;
    if (word[plain] == '\0') {
        fprintf(stream, "%s %s", before, word);
        return;
    }
    fprintf(stream, "%s \"$(", before);
    put_printf(stream, word, strlen(word));
    fputs(")\"", stream);
}

void finding_set_job(finding *self, const char *file, const puzzled_client_request *job)
{
    size_t size;
    FILE *stream = allocated(open_memstream(&self->command, &size));
    if (job->kind != PUZZLED_CLIENT_GENERATE) {
        put_printf(stream, job->puzzle, job->puzzle_size);
        fputs(" | ", stream);
    }
    put_argument(stream, "puzzled-run", file);
    put_argument(stream, " --format", job->format);
    put_argument(stream, " --answer-format", job->answer_format);
    if (job->kind == PUZZLED_CLIENT_GENERATE)
        fprintf(stream, " --generate --seed %" PRIu64, job->seed);
    if (job->kind == PUZZLED_CLIENT_CHECK) {
        fputs(" --check <(", stream);
        put_printf(stream, job->answer, job->answer_size);
        fputc(')', stream);
    }
    fclose(stream);
}

static void print_json(const finding *self, const char *key)
{
    static const char *const names[] = {"passed", "skipped", "failed"};
    json_print(allocated(json_pack(
        "{s:s, s:s, s:o, s:s*, s:o*, s:s*}", "test", key, "verdict", names[self->verdict],
        "message", json_text(self->message ? self->message : ""), "advice", self->advice,
        "printout", self->printout ? json_text(self->printout) : NULL, "command", self->command)));
}

static void print_text(const finding *self, const char *title)
{
    if (self->verdict == VERDICT_PASSED) {
        console_line(stdout, "ok    %s", title);
        return;
    }
    if (self->verdict == VERDICT_SKIPPED) {
        console_line(stdout, "skip  %s: %s", title, self->message);
        return;
    }
    console_line(stdout, "FAIL  %s", title);
    console_line(stdout, "      %s", self->message);
    for (char *rest = self->printout; rest && *rest;)
        console_line(stdout, "      log: %s", strsep(&rest, "\n"));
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
    free(self->message);
    free(self->printout);
    free(self->command);
}

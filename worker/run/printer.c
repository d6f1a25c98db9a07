#include "run/printer.h"

#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

static FILE *output; /* the real standard output */

void printer_open(void)
{
    output = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), "w");
    if (!output)
        err(EXIT_NO_ANSWER, "cannot use the standard output");
    dup2(STDERR_FILENO, STDOUT_FILENO);
    setlinebuf(stdout);
}

static void write_answer(const report *from)
{
    fflush(stdout);
    if (fwrite(from->data, 1, from->facts.data_size, output) != from->facts.data_size ||
        fflush(output) != 0)
        err(EXIT_NO_ANSWER, "cannot write the standard output");
    for (size_t i = 0; i < from->facts.warning_count; i++)
        warnx("warning: %s", from->warnings[i]);
}

static void write_facts(const report_facts *facts)
{
    fprintf(stderr, "steps: %" PRIu64, facts->steps);
    if (facts->has_objective && facts->objective != (double)facts->steps)
        fprintf(stderr, ", objective: %.15g", facts->objective);
    if (facts->has_bound)
        fprintf(stderr, ", bound: %.15g", facts->bound);
    fprintf(stderr, "%s%s\n", facts->optimal ? ", optimal" : "",
            facts->stopped_early ? ", stopped early" : "");
}

void printer_show_answer(const report *published)
{
    write_answer(published);
    fprintf(stderr, "published after %.3f s, ", in_seconds(published->facts.duration));
    write_facts(&published->facts);
}

int printer_finish(const report *result)
{
    const report_facts *facts = &result->facts;
    write_answer(result);
    if (fclose(output) != 0)
        err(EXIT_NO_ANSWER, "cannot write the standard output");
    if (*result->message)
        warnx("%s", result->message);
    if (!outcome_has_result(facts->outcome))
        return facts->outcome <= PUZZLED_TOO_LARGE ? EXIT_BAD_INPUT : EXIT_NO_ANSWER;

    write_facts(facts);
    for (size_t i = 0; i < facts->detail_count; i++)
        fprintf(stderr, "%s: %s\n", result->details[i].key, result->details[i].value);
    return facts->outcome == PUZZLED_OK ? 0 : EXIT_NO;
}

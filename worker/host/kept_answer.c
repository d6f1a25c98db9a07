#include "host/kept_answer.h"

#include <stdlib.h>
#include <string.h>

static char *record; /* or NULL */
static report kept;

static bool beats(const report_facts *other)
{
    return record && kept.facts.has_objective && other->has_objective &&
           objective_is_better(kept.facts.objective, other->objective, other->sense);
}

void kept_answer_offer(const report_builder *published)
{
    size_t size = report_size(&published->facts);
    char *copy = beats(&published->facts) ? NULL : malloc(size);
    if (!copy)
        return;
    free(record);
    record = memcpy(copy, published->record, size);
    report_read(&kept, record, size, size);
}

static void add_warning(report_builder *to, const char *words)
{
    error_text *warning = report_builder_warning(to);
    if (warning)
        error_text_set(warning, "%s", words);
}

static void put_back(report_builder *last)
{
    report_facts *facts = &last->facts;
    memcpy(last->record + sizeof *facts, kept.data, kept.facts.data_size);
    facts->data_size = kept.facts.data_size;
    facts->steps = kept.facts.steps;
    facts->objective = kept.facts.objective;
    facts->has_objective = kept.facts.has_objective;
    report_builder_set_format(last, kept.format);
    for (size_t i = 0; i < kept.facts.warning_count; i++)
        add_warning(last, kept.warnings[i]);
}

puzzled_outcome kept_answer_restore(report_builder *last, puzzled_outcome outcome)
{
    if (!record)
        return outcome;
    if (outcome != PUZZLED_OK || last->facts.data_size == 0 || beats(&last->facts))
        put_back(last);
    if (outcome != PUZZLED_OK) {
        if (*last->message.chars)
            add_warning(last, last->message.chars);
        last->message.chars[0] = '\0';
        last->facts.input = 0;
        last->facts.stopped_early = true;
    }
    free(record);
    record = NULL;
    return PUZZLED_OK;
}

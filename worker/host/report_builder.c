#include "host/report_builder.h"

#include <string.h>

void report_builder_begin(report_builder *self, char *record)
{
    self->record = record;
    self->facts = (report_facts){0};
    self->message.chars[0] = '\0';
    self->format[0] = '\0';
}

static void set_key(char key[REPORT_KEY_SIZE], const char *name)
{
    *(char *)mempcpy(key, name, strnlen(name, REPORT_KEY_SIZE - 1)) = '\0';
}

void report_builder_set_format(report_builder *self, const char *name)
{
    set_key(self->format, name);
}

error_text *report_builder_warning(report_builder *self)
{
    if (self->facts.warning_count == REPORT_MAX_WARNINGS)
        return NULL;
    return &self->warnings[self->facts.warning_count++];
}

error_text *report_builder_detail(report_builder *self, const char *key)
{
    size_t i = 0;
    while (i < self->facts.detail_count &&
           strncmp(self->details[i].key, key, REPORT_KEY_SIZE - 1) != 0)
        i++;
    if (i == REPORT_MAX_DETAILS)
        return NULL;
    if (i == self->facts.detail_count)
        set_key(self->details[self->facts.detail_count++].key, key);
    return &self->details[i].value;
}

void report_builder_finish(report_builder *self, uint32_t outcome)
{
    self->facts.outcome = outcome;
    if (!outcome_has_result(outcome))
        self->facts.data_size = 0;

    char *notes = report_builder_end(self);
    char *at = stpcpy(notes, self->message.chars) + 1;
    at = stpcpy(at, self->format) + 1;
    for (size_t i = 0; i < self->facts.warning_count; i++)
        at = stpcpy(at, self->warnings[i].chars) + 1;
    for (size_t i = 0; i < self->facts.detail_count; i++) {
        at = stpcpy(at, self->details[i].key) + 1;
        at = stpcpy(at, self->details[i].value.chars) + 1;
    }
    self->facts.notes_size = (uint32_t)(at - notes);
    memcpy(self->record, &self->facts, sizeof self->facts);
}

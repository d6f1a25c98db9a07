/* A report while it is being written. The output goes straight into the record; the notes wait
 * here until the output's length is known. */
#pragma once

#include "channel/report.h"

enum { REPORT_KEY_SIZE = 64 };

typedef struct report_builder {
    char *record;
    report_facts facts;
    error_text message;
    char format[REPORT_KEY_SIZE];
    error_text warnings[REPORT_MAX_WARNINGS];
    struct {
        char key[REPORT_KEY_SIZE];
        error_text value;
    } details[REPORT_MAX_DETAILS];
} report_builder;

void report_builder_begin(report_builder *self, char *record);

/* Where the next byte of output goes. */
static inline char *report_builder_end(const report_builder *self)
{
    return self->record + sizeof self->facts + self->facts.data_size;
}

void report_builder_set_format(report_builder *self, const char *name);

/* The text to fill in, or NULL if the report has no room for another. */
error_text *report_builder_warning(report_builder *self);
error_text *report_builder_detail(report_builder *self, const char *key);

/* Completes the record. */
void report_builder_finish(report_builder *self, uint32_t outcome);

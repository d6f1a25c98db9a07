/* A report while it is being written. The output goes straight into the record; the notes wait
 * here until the output's length is known. */
#pragma once

#include "channel/report.h"

enum { DRAFT_KEY_SIZE = 64 };

typedef struct draft {
    char *record;
    report_facts facts;
    phrase message;
    char format[DRAFT_KEY_SIZE];
    phrase warnings[REPORT_MAX_WARNINGS];
    struct {
        char key[DRAFT_KEY_SIZE];
        phrase value;
    } details[REPORT_MAX_DETAILS];
} draft;

void draft_begin(draft *self, char *record);

/* Where the next byte of output goes. */
static inline char *draft_end(const draft *self)
{
    return self->record + sizeof self->facts + self->facts.data_size;
}

void draft_set_format(draft *self, const char *name);

/* The phrase to fill in, or NULL if the report has no room for another. */
phrase *draft_warning(draft *self);
phrase *draft_detail(draft *self, const char *key);

/* Completes the record. */
void draft_finish(draft *self, uint32_t outcome);

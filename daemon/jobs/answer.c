#include "jobs/answer.h"

#include "channel/report.h"

#include <string.h>

static size_t size_of(const wire_result *from)
{
    size_t size =
        sizeof *from + from->data.len + strlen(from->format) + 1 + strlen(from->plugin_version) + 1;
    for (size_t i = 0; i < from->n_warnings; i++)
        size += sizeof(char *) + strlen(from->warnings[i]) + 1;
    for (size_t i = 0; i < from->n_details; i++)
        size += sizeof(wire_detail *) + sizeof(wire_detail) + strlen(from->details[i]->key) + 1 +
                strlen(from->details[i]->value) + 1;
    return size;
}

static char *copy_text(char **at, const char *text)
{
    char *copy = *at;
    *at = stpcpy(copy, text) + 1;
    return copy;
}

blob *answer_new(const wire_result *from)
{
    blob *self = blob_new(size_of(from));
    if (!self)
        return NULL;
    wire_result *copy = memcpy(self->bytes, from, sizeof *from);
    copy->base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&puzzled__v1__result__descriptor);
    copy->warnings = (char **)(copy + 1);
    copy->details = (wire_detail **)(copy->warnings + from->n_warnings);
    wire_detail *details = (wire_detail *)(copy->details + from->n_details);
    char *at = (char *)(details + from->n_details);

    for (size_t i = 0; i < from->n_warnings; i++)
        copy->warnings[i] = copy_text(&at, from->warnings[i]);
    for (size_t i = 0; i < from->n_details; i++) {
        details[i] = (wire_detail)PUZZLED__V1__RESULT__DETAILS_ENTRY__INIT;
        details[i].key = copy_text(&at, from->details[i]->key);
        details[i].value = copy_text(&at, from->details[i]->value);
        copy->details[i] = &details[i];
    }
    copy->format = copy_text(&at, from->format);
    copy->plugin_version = copy_text(&at, from->plugin_version);
    copy->data.data = (uint8_t *)at;
    if (from->data.len > 0)
        memcpy(at, from->data.data, from->data.len);
    return self;
}

/* The ABI and the protocol give a sense the same number. */
bool answer_is_better(const wire_result *a, const wire_result *b)
{
    return a->objective_value_case && b->objective_value_case &&
           objective_is_better(a->objective, b->objective, a->sense ? a->sense : b->sense);
}

bool answer_meets(const wire_result *self, double objective)
{
    return self->objective_value_case &&
           (self->objective == objective ||
            objective_is_better(self->objective, objective, self->sense));
}

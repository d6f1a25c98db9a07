#include "channel/report.h"

#include <math.h>
#include <string.h>

size_t report_size(const report_facts *facts)
{
    return (sizeof *facts + facts->data_size + facts->notes_size + 7) & ~(size_t)7;
}

static bool facts_fit(const report_facts *facts, size_t room, size_t max_data)
{
    return facts->data_size <= max_data && facts->notes_size <= REPORT_MAX_NOTES &&
           facts->warning_count <= REPORT_MAX_WARNINGS &&
           facts->detail_count <= REPORT_MAX_DETAILS && report_size(facts) <= room &&
           isfinite(facts->objective) && isfinite(facts->bound) && facts->sense <= PUZZLED_MAXIMIZE;
}

static bool take_note(char **note, char **at, const char *end)
{
    char *nul = memchr(*at, '\0', (size_t)(end - *at));
    if (!nul)
        return false;
    *note = *at;
    *at = nul + 1;
    return true;
}

static bool split_notes(report *self)
{
    char *at = self->notes;
    const char *end = at + self->facts.notes_size;
    bool whole = take_note(&self->message, &at, end) && take_note(&self->format, &at, end);
    for (size_t i = 0; whole && i < self->facts.warning_count; i++)
        whole = take_note(&self->warnings[i], &at, end);
    for (size_t i = 0; whole && i < self->facts.detail_count; i++)
        whole = take_note(&self->details[i].key, &at, end) &&
                take_note(&self->details[i].value, &at, end);
    return whole;
}

bool report_read(report *self, const char *record, size_t room, size_t max_data)
{
    /* Copy first and check the copy, so that the worker cannot change what has passed. */
    if (room < sizeof self->facts)
        return false;
    memcpy(&self->facts, record, sizeof self->facts);
    if (!facts_fit(&self->facts, room, max_data))
        return false;

    self->data = record + sizeof self->facts;
    memcpy(self->notes, self->data + self->facts.data_size, self->facts.notes_size);
    utf8_mend(self->notes, self->facts.notes_size);
    return split_notes(self);
}

#include "pool/standings.h"

#include <sys/param.h>

void standings_release(standings *self)
{
    for (size_t i = 0; i < self->count; i++)
        blob_let_go(self->answers[i]);
    string_list_release(&self->warnings);
}

const wire_result *standings_best(const standings *self)
{
    return self->answers[self->leader] ? answer_of(self->answers[self->leader]) : NULL;
}

static bool beats(const standings *self, const wire_result *a, const wire_result *b)
{
    return !b || (a->objective_value_case &&
                  (!b->objective_value_case ||
                   objective_is_better(a->objective, b->objective, self->sense)));
}

/* All are compared afresh, since this may be the answer that shows which way is better. */
bool standings_add(standings *self, size_t member, blob *answer)
{
    size_t former = self->leader;
    blob_let_go(self->answers[member]);
    self->answers[member] = blob_hold(answer);
    self->sense = self->sense ? self->sense : answer_of(answer)->sense;
    for (size_t i = 0; i < self->count; i++)
        if (self->answers[i] && beats(self, answer_of(self->answers[i]), standings_best(self)))
            self->leader = i;
    return self->leader != former || self->leader == member;
}

void standings_warn(standings *self, const char *format, ...)
{
    error_text warning;
    va_list args;
    va_start(args, format);
    error_text_vset(&warning, format, args);
    va_end(args);
    utf8_mend(warning.chars, strlen(warning.chars));
    string_list_add(&self->warnings, must(strdup(warning.chars)));
}

bool standings_take_verdict(standings *self, size_t member, const wire_reply *reply,
                            const wire_result *best)
{
    const wire_result *result = reply->result;
    const char *name = self->names[member];
    if (reply->status != STATUS(OK)) {
        if (best)
            standings_warn(self, "%s calls the puzzle unsolvable, though there is an answer", name);
        return !best;
    }
    if (result->optimal && best && answer_is_better(best, result)) {
        standings_warn(self, "%s calls %g optimal, though there is an answer of %g", name,
                       result->objective, best->objective);
        return false;
    }
    return result->optimal || (!result->stopped_early && !result->objective_value_case);
}

wire_result *standings_credit(const standings *self, size_t member, const wire_result *from,
                              credited_result *room)
{
    wire_result *result = &room->result;
    *result = *from;
    result->sense = from->sense || !from->objective_value_case ? from->sense : self->sense;
    room->winner = (wire_detail)PUZZLED__V1__RESULT__DETAILS_ENTRY__INIT;
    room->winner.key = "winner";
    room->winner.value = (char *)self->names[member];
    room->details[0] = &room->winner;
    result->details = room->details;
    result->n_details = 1;
    for (size_t i = 0; i < from->n_details && result->n_details < REPORT_MAX_DETAILS; i++)
        if (strcmp(from->details[i]->key, room->winner.key) != 0)
            room->details[result->n_details++] = from->details[i];
    return result;
}

static bool has_rival_value(const standings *self)
{
    const wire_result *best = standings_best(self);
    for (size_t i = 0; i < self->count; i++)
        if (self->answers[i] && answer_of(self->answers[i])->objective_value_case &&
            answer_of(self->answers[i])->objective != best->objective)
            return true;
    return false;
}

void standings_add_warnings(standings *self, credited_result *room)
{
    wire_result *result = &room->result;
    if (!self->sense && !result->optimal && has_rival_value(self))
        standings_warn(self, "the members' objectives differ, and none says which way is better; "
                             "set sense for one of them");
    size_t count = 0;
    for (size_t i = 0; i < self->warnings.count && count < REPORT_MAX_WARNINGS; i++)
        room->warnings[count++] = self->warnings.items[i];
    for (size_t i = 0; i < result->n_warnings && count < REPORT_MAX_WARNINGS; i++)
        room->warnings[count++] = result->warnings[i];
    result->warnings = room->warnings;
    result->n_warnings = count;
}

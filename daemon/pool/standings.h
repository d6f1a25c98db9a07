/* What the members of one race have answered, and which of them leads. It is plain data. */
#pragma once

#include "base/error_text.h"
#include "channel/report.h"
#include "jobs/answer.h"
#include "settings/settings.h"

/* It starts as zero, but for `count` and `names`. */
typedef struct standings {
    size_t count;
    const char *names[RACE_MAX_MEMBERS];
    blob *answers[RACE_MAX_MEMBERS]; /* each member's latest, or NULL */
    size_t leader;                   /* if it has an answer */
    Puzzled__V1__Sense sense;        /* from the first answer that has one */
    string_list warnings;
} standings;

/* A result, and the lists that it points to. */
typedef struct credited_result {
    wire_result result;
    wire_detail winner, *details[REPORT_MAX_DETAILS];
    char *warnings[REPORT_MAX_WARNINGS];
} credited_result;

void standings_release(standings *self);

/* Holds a member's latest answer. Returns whether the leading answer is now another. */
bool standings_add(standings *self, size_t member, blob *answer);

/* NULL if nobody has answered. */
const wire_result *standings_best(const standings *self);

/* Whether a result ends the race: it is a definite no, proven optimal, or whole and has no
 * objective to be beaten. One that another member's answer proves wrong gets a warning instead. */
bool standings_take_verdict(standings *self, size_t member, const wire_reply *reply,
                            const wire_result *best);

void standings_warn(standings *self, const char *format, ...) PRINTF_LIKE(2);

/* These make a result in `room` that borrows from `from`. The first names the member in the detail
 * "winner". The second adds the race's warnings to a result that is in `room` already. */
wire_result *standings_credit(const standings *self, size_t member, const wire_result *from,
                              credited_result *room);
void standings_add_warnings(standings *self, credited_result *room);

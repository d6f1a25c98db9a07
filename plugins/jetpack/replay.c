#include "jetpack/replay.h"

#include <stdarg.h>
#include <stdio.h>

typedef struct {
    const field *course;
    const claim *answer;
    bool is_toggle;
    finish ending;
    fault *found;

    size_t number;     /* of the latest operation, from 1; 0 before the first */
    uint64_t off_from; /* the first move after it, which may lie past the end */
    size_t column;
    int height;
} replayer;

PUZZLED_PRINTF(2) static bool object(const replayer *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(self->found->reason, sizeof self->found->reason, format, arguments);
    va_end(arguments);
    self->found->operation = self->number;
    return false;
}

static void point_at_player(const replayer *self)
{
    self->found->column = self->column + 1;
    self->found->row = FIELD_ROWS - self->height;
}

static bool crash(const replayer *self, bool powered)
{
    char when[48] = "before any operation";
    point_at_player(self);
    if (self->number)
        snprintf(when, sizeof when, "%s operation %zu", powered ? "during" : "after", self->number);
    return object(self, "%s, %s %zu lands on the obstacle in column %zu, row %d from the top", when,
                  self->is_toggle ? "move" : "second", self->column - !self->is_toggle,
                  self->column + 1, FIELD_ROWS - self->height);
}

/* Makes the moves before `until`, as far as the field goes. */
static bool fly(replayer *self, uint64_t until, bool powered)
{
    size_t last = self->course->columns - 1;
    while (self->column < until && self->column < last) {
        self->column++;
        if (powered && self->height < FIELD_ROWS - 1)
            self->height++;
        if (!powered && self->height > 0)
            self->height--;
        if (!(self->course->open[self->column] >> self->height & 1))
            return crash(self, powered);
        if (powered && self->column == last && self->ending == FINISH_OFF)
            return object(self,
                          "operation %zu is still on in the last move; finish=any allows that",
                          self->number);
    }
    return true;
}

static bool obeys_coci(const replayer *self, uint64_t t, uint64_t x)
{
    if (t < self->off_from)
        return object(self, "operation %zu starts before operation %zu has ended", self->number,
                      self->number - 1);
    if (t >= self->course->columns)
        return object(self, "operation %zu starts after second %zu, when the flight is over",
                      self->number, self->course->columns - 1);
    return x >= 1 || object(self, "operation %zu lasts 0 seconds", self->number);
}

static bool obeys_toggle(const replayer *self, uint64_t a, uint64_t b)
{
    size_t latest = self->course->columns - (self->ending == FINISH_OFF);
    if (a < 1)
        return object(self, "operation %zu starts at move 0, but moves count from 1", self->number);
    if (self->number > 1 && a - 1 <= self->off_from)
        return object(self, "operation %zu must start later than operation %zu ends", self->number,
                      self->number - 1);
    if (b <= a)
        return object(self, "operation %zu must end later than it starts", self->number);
    return b <= latest || object(self, "operation %zu must end by move %zu with finish=%s",
                                 self->number, latest, self->ending == FINISH_OFF ? "off" : "any");
}

static bool operate(replayer *self, uint64_t first, uint64_t second)
{
    /* A crash on the way to an operation comes before any fault of its own. */
    uint64_t on_from = self->is_toggle && first > 0 ? first - 1 : first;
    if (!fly(self, on_from, false))
        return false;
    self->number++;
    if (!(self->is_toggle ? obeys_toggle : obeys_coci)(self, first, second))
        return false;
    if (on_from < self->course->start.column)
        return object(self, "operation %zu starts before the flight does, in column %zu",
                      self->number, self->course->start.column + 1);
    if (self->is_toggle)
        self->off_from = second - 1;
    else if (__builtin_add_overflow(first, second, &self->off_from))
        self->off_from = UINT64_MAX;
    return fly(self, self->off_from, true);
}

bool replay(const field *course, const claim *answer, format_id dialect, finish ending,
            fault *found)
{
    replayer self = {course,
                     answer,
                     dialect == FORMAT_TOGGLE,
                     ending,
                     found,
                     .column = course->start.column,
                     .height = course->start.height};
    *found = (fault){0};
    for (size_t i = 0; i < answer->count; i++) {
        if (!operate(&self, answer->operations[i].first, answer->operations[i].second))
            return false;
    }
    return fly(&self, course->columns, false);
}

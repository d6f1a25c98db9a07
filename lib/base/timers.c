#include "base/timers.h"

#include "base/alloc.h"

typedef struct timers_entry entry;

void timers_release(timers *self)
{
    free(self->heap);
    *self = (timers){0};
}

static void put(timers *self, size_t place, entry what)
{
    self->heap[place] = what;
    what.timer->place = place;
}

/* Fills the hole at `place` with an entry, moving it up or down to where it belongs. */
static void sift(timers *self, size_t place, entry what)
{
    const entry *heap = self->heap;
    for (; place > 1 && what.due < heap[place / 2].due; place /= 2)
        put(self, place, heap[place / 2]);
    for (size_t child; (child = 2 * place) <= self->count; place = child) {
        child += child < self->count && heap[child + 1].due < heap[child].due;
        if (what.due <= heap[child].due)
            break;
        put(self, place, heap[child]);
    }
    put(self, place, what);
}

void timers_set(timers *self, timer *which, nanos due)
{
    if (!which->place)
        which->place = ++self->count;
    if (self->count >= self->capacity) {
        self->capacity = self->capacity ? 2 * self->capacity : 64;
        self->heap = must(reallocarray(self->heap, self->capacity, sizeof *self->heap));
    }
    sift(self, which->place, (entry){due, which});
}

void timers_cancel(timers *self, timer *which)
{
    if (!which->place)
        return;
    entry last = self->heap[self->count--];
    if (last.timer != which)
        sift(self, which->place, last);
    which->place = 0;
}

nanos timers_next(const timers *self)
{
    return self->count > 0 ? self->heap[1].due : NEVER;
}

void timers_advance(timers *self, nanos now)
{
    self->now = now;
    while (timers_next(self) <= now) {
        timer *due = self->heap[1].timer;
        timers_cancel(self, due);
        if (due->fire)
            due->fire(due);
    }
}

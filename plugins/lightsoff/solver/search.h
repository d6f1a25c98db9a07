/* Directs the search for the fewest presses.
 *
 * Every solution is the first one plus a quiet pattern. An exhaustive search gives a proof, but may
 * take for ever; a local search improves quickly, but seldom proves anything. So the search runs in
 * stages with a budget that doubles. A stage tries for the proof if that suits its budget, and
 * otherwise spends a small share of it on improving. goal=auto is the first stage alone.
 *
 * Budgets are in units of *work*, each roughly a nanosecond. Work is counted, never timed, so the
 * course of a search is the same on every machine. */
#pragma once

#include "common/rng.h"
#include "kernels.h"
#include "solver.h"

typedef struct search {
    const kernels *cpu;
    const solver_options *options;
    uint64_t steps; /* of the best solution so far */
    uint64_t floor; /* no solution has fewer steps, for a reason that the caller knows */
    uint64_t work;  /* done so far */
    rng random;
    bool stopped;
    bool out_of_memory;

    /* The rest belongs to search.c. */
    uint64_t bound;   /* the spaces' bounds, and the steps outside them */
    uint64_t glimpse; /* see search_glimpse */
    double elsewhere; /* the work expected of all spaces but the current one */
    double finish;    /* the value that `work` is expected to end with */
    double fraction;  /* at the last report */
    uint64_t reported_work;
} search;

/* A set of solutions to search; the first member of the struct that describes it. Both calls leave
 * the best that they find in place, and return true once that best is proven. */
typedef struct search_space search_space;
struct search_space {
    /* Tries for a proof, unless that would cost too much for the budget. */
    bool (*exhaust)(search_space *self, search *run, uint64_t budget);
    /* Looks for a lighter solution until search->work reaches `until`. */
    bool (*improve)(search_space *self, search *run, uint64_t until);

    uint64_t weight; /* of its best solution */
    uint64_t bound;  /* none of its solutions weighs less */
    double expected; /* see search_expect */
    bool proven;
};

/* The first stage's budget: all that goal=auto may spend on a proof for one space. */
enum { SEARCH_FIRST_BUDGET = 1 << 23 };

static inline search search_start(const kernels *cpu, const solver_options *options)
{
    return (search){.cpu = cpu, .options = options, .glimpse = UINT64_MAX};
}

static inline bool search_is_over(const search *self)
{
    return self->stopped || self->out_of_memory;
}

static inline uint64_t least_of(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t most_of(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* The work of adding two vectors of `size` bytes. */
static inline uint64_t addition_work(size_t size)
{
    return size / 32 + 4;
}

/* Counts work, and now and then calls the callbacks. Returns false once the search must end. */
bool search_spend(search *self, uint64_t work);

/* Passes on the result of an allocation, and ends the search if that is NULL. */
static inline void *search_need(search *self, void *memory)
{
    self->out_of_memory |= !memory;
    return memory;
}

/* Notes that a space has put a better solution in place. */
static inline void search_set_weight(search *self, search_space *space, uint64_t weight)
{
    self->steps -= space->weight - weight;
    space->weight = weight;
}

/* For progress reports: a solution with `gain` fewer steps is found, but not yet in place. */
static inline void search_glimpse(search *self, uint64_t gain)
{
    self->glimpse = least_of(self->glimpse, self->steps - gain);
}

/* Notes that no solution of a space weighs less than `bound`. */
void search_raise_bound(search *self, search_space *space, uint64_t bound);

/* For progress reports: a space's proof should take this much more work. UINT64_MAX is for ever. */
void search_expect(search *self, search_space *space, uint64_t work);

/* Searches spaces that share no cell, as far as the goal asks. Returns true if all are proven. */
bool search_run(search *self, search_space *const *spaces, size_t count);

/* Completes the result of a board that has a solution. */
void search_report(const search *self, bool proven, solver_result *result);

/* Directs the search for the fewest presses.
 *
 * Every solution is the first one plus a quiet pattern. Trying them all gives a proof, but may take
 * for ever; a local search improves quickly, but seldom proves anything. So the search runs in
 * stages with a budget that doubles. A stage tries them all if that fits its budget, and otherwise
 * spends a small share of it on improving. goal=auto is the first stage without the improving.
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
    uint64_t steps;  /* of the best solution so far */
    uint64_t work;   /* done so far */
    double fraction; /* of the exhaustive pass under way, or negative */
    rng random;
    bool stopped;
    bool out_of_memory;
} search;

/* A set of solutions to search; the first member of the struct that describes it. Both calls leave
 * the best that they find in place, take the gain off search->steps, and return true once that
 * best is proven. */
typedef struct search_space search_space;
struct search_space {
    /* Tries every solution, unless that would cost more than the budget. */
    bool (*exhaust)(search_space *self, search *run, uint64_t budget);
    /* Looks for a lighter solution until search->work reaches `until`. */
    bool (*improve)(search_space *self, search *run, uint64_t until);
    bool proven;
};

/* The first stage's budget: all that goal=auto may spend on one space. */
enum { SEARCH_FIRST_BUDGET = 1 << 23 };

static inline search search_start(const kernels *cpu, const solver_options *options)
{
    return (search){.cpu = cpu, .options = options, .fraction = -1};
}

static inline bool search_is_over(const search *self)
{
    return self->stopped || self->out_of_memory;
}

/* The work of adding two vectors of `size` bytes. */
static inline uint64_t addition_work(size_t size)
{
    return size / 32 + 4;
}

/* Counts work, and now and then calls the callbacks. Returns false once the search must end. */
bool search_spend(search *self, uint64_t work);

/* Searches spaces that share no cell, as far as the goal asks. Returns true if all are proven. */
bool search_run(search *self, search_space *const *spaces, size_t count);

/* Completes the result of a board that has a solution. */
void search_report(const search *self, bool proven, solver_result *result);

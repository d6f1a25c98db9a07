/* Directs the search for the fewest presses.
 *
 * Every solution is the first one plus a quiet pattern. An exhaustive search gives a proof, but may
 * take for ever; a local search improves quickly, but seldom proves anything. So the search runs in
 * stages with a budget that doubles. A stage tries for the proof if that suits its budget, and
 * otherwise spends a small share of it on improving. goal=auto is the first stage alone.
 *
 * Budgets are in units of *work*, each roughly a nanosecond. Work is counted, never timed, so the
 * course of a search is the same on every machine.
 *
 * A long search *pauses* now and then, to publish its best solution or to save a checkpoint. That
 * holds the stage, each space's best solution and bound, and how far the proof at hand has come.
 * A proof starts from its space's first solution, and owes nothing to the local search. So it ends
 * with the same presses wherever it, or any stage before it, was interrupted. */
#pragma once

#include "common/rng.h"
#include "kernels.h"
#include "solver.h"

typedef struct search search;

/* A set of solutions to search; the first member of the struct that describes it. Both calls leave
 * the best that they find in place, and return true once that best is proven. */
typedef struct search_space search_space;
struct search_space {
    /* Tries for a proof, unless that would cost too much for the budget. */
    bool (*exhaust)(search_space *self, search *run, uint64_t budget);
    /* Looks for a lighter solution until search->work reaches `until`. */
    bool (*improve)(search_space *self, search *run, uint64_t until);

    size_t size;     /* of a solution, in bytes */
    uint8_t *best;   /* a solution; the search improves it */
    uint64_t weight; /* of that */

    /* search_run fills these. With any goal but SOLVER_GOAL_FEWEST there is one stage and no pause,
     * so `first` is `best` itself. */
    const uint8_t *first; /* the solution that the search began with */
    uint64_t first_weight;

    uint64_t bound;  /* none of its solutions weighs less */
    double expected; /* see search_expect */
    bool proven;
};

/* These numbers are in checkpoints. */
typedef enum proof_kind { PROOF_NONE, PROOF_TRANSFORM, PROOF_CLASSES, PROOF_ODOMETER } proof_kind;

/* An exhaustive search on its way; the first member of the struct that describes it. */
typedef struct search_proof search_proof;
struct search_proof {
    proof_kind kind;
    /* Puts the best solution that it has seen in place. NULL if it does so as it goes. */
    void (*place)(search_proof *self);
    /* Writes how far it has come. */
    void (*save)(const search_proof *self, archive *state);
};

/* Brings the caller's `presses` up to date with the spaces' best solutions. */
typedef struct search_view {
    void (*draw)(void *context); /* NULL if the one space's best solution is those presses */
    void *context;
} search_view;

struct search {
    const kernels *cpu;
    const solver_options *options;
    solver_result known; /* what holds whichever solution is best: the count of solutions */
    search_view view;
    search_proof *proof; /* the one at hand, or NULL */

    uint64_t steps; /* of the best solution so far */
    uint64_t floor; /* no solution has fewer steps, for a reason that the caller knows */
    uint64_t work;  /* done so far */
    rng random;
    bool stopped;
    bool out_of_memory;
    bool wants_pause;

    /* The rest belongs to search.c. */
    search_space *const *spaces;
    size_t count;
    uint64_t budget; /* of this stage */
    size_t turn;     /* the first space that has not yet tried for a proof in it */
    proof_kind resumed_kind;
    archive_reader resumed; /* what that space's proof has saved */

    uint64_t bound;   /* the spaces' bounds, and the steps outside them */
    uint64_t glimpse; /* see search_glimpse */
    uint64_t published_steps, published_bound;
    double elsewhere; /* the work expected of all spaces but the current one */
    double finish;    /* the value that `work` is expected to end with */
    double fraction;  /* at the last report */
    uint64_t reported_work;
};

/* The first stage's budget: all that goal=auto may spend on a proof for one space. */
enum { SEARCH_FIRST_BUDGET = 1 << 23 };

static inline search search_start(const kernels *cpu, const solver_options *options)
{
    return (search){
        .cpu = cpu, .options = options, .glimpse = UINT64_MAX, .published_steps = UINT64_MAX};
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

/* Notes that a proof has seen a solution of this weight, and has yet to put it in place. */
static inline void search_glimpse(search *self, const search_space *space, uint64_t weight)
{
    self->glimpse = least_of(self->glimpse, self->steps - space->weight + weight);
}

/* Publishes and saves, if either is due. Call it often, on the caller's thread alone, where every
 * space's best solution is whole and the proof at hand can be saved. */
void search_pause(search *self);

/* If this space was saved in a proof of that kind, what the proof wrote. Otherwise NULL. */
static inline archive_reader *search_resumed(search *self, proof_kind kind)
{
    return self->resumed_kind == kind ? &self->resumed : NULL;
}

/* Notes that no solution of a space weighs less than `bound`. */
void search_raise_bound(search *self, search_space *space, uint64_t bound);

/* For progress reports: a space's proof should take this much more work. UINT64_MAX is for ever. */
void search_expect(search *self, search_space *space, uint64_t work);

/* Searches spaces that share no cell, as far as the goal asks. Returns true if all are proven. */
bool search_run(search *self, search_space *const *spaces, size_t count);

/* The result of a board that has a solution. */
solver_result search_result(const search *self, bool proven);

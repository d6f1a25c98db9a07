/* The mathematics of Lights Off. It knows nothing of text, formats or the plugin ABI.
 *
 * The same arguments give the same presses on every CPU and with any number of threads, unless
 * should_stop cuts a search short. So does an exhaustive proof that is resumed from a checkpoint.
 */
#pragma once

#include "archive.h"
#include "bitmap.h"

enum {
    SOLVER_MAX_SIDE = 65535,
    SOLVER_MAX_CELLS = 400000000,
    SOLVER_MAX_VARIANT_CELLS = 2500,
    SOLVER_MAX_STATES = 10,
    SOLVER_MAX_THREADS = 256,
    /* A checkpoint leaves out what can be computed again rather than pass this many bytes. */
    SOLVER_USUAL_CHECKPOINT = 60 << 20,
};

typedef enum solver_goal {
    SOLVER_GOAL_AUTO,   /* the fewest presses where the proof is cheap, or else a light solution */
    SOLVER_GOAL_ANY,    /* the first solution found */
    SOLVER_GOAL_FEWEST, /* search until there is a proof or should_stop is true */
} solver_goal;

typedef enum solver_status {
    SOLVER_SOLVED,
    SOLVER_UNSOLVABLE,
    SOLVER_STOPPED, /* before there was a solution or a verdict */
    SOLVER_OUT_OF_MEMORY,
} solver_status;

/* The number 2^twos * 3^threes * 5^fives * 7^sevens. */
typedef struct solver_count {
    uint32_t twos, threes, fives, sevens;
} solver_count;

typedef struct solver_result {
    solver_status status;

    /* If solved. */
    uint64_t steps;       /* the sum of all presses */
    uint64_t lower_bound; /* no solution has fewer; 0 if SOLVER_GOAL_ANY has not looked */
    bool optimal;         /* it is proven that no solution has fewer */
    bool stopped_early;   /* should_stop ended the search, and this is its best */

    /* If solved or unsolvable: how many solutions each solvable board of this kind has. That is
     * states^nullity if has_nullity, which can be false only with a composite number of states. */
    solver_count solutions;
    bool has_nullity;
    uint32_t nullity;
} solver_result;

/* What the caller wants. Any field may be left zero. */
typedef struct solver_options {
    solver_goal goal;
    bool want_proof;  /* of a board that has no solution */
    unsigned threads; /* that a proof under SOLVER_GOAL_FEWEST may use */

    void *context; /* for the callbacks, which are called one at a time */

    /* Any of the threads may call these three. */
    /* Asked every few milliseconds of a search, or more often. */
    bool (*should_stop)(void *context);
    /* Called about a hundred times a second in a long search, and never in a short one. The
     * fraction never falls, but is negative while the search has no end in sight. */
    void (*progress)(void *context, double fraction, uint64_t best_steps, uint64_t lower_bound);
    /* Asked as often, and once more after should_stop was true. */
    bool (*should_save)(void *context);

    /* The caller's own thread calls these two, in a long search under SOLVER_GOAL_FEWEST. */
    /* `presses` holds the best solution so far. It or its bound is better than at the last call. */
    void (*publish)(void *context, const solver_result *so_far);
    /* Follows a true from should_save, and may add to the archive. */
    void (*save)(void *context, archive *state);

    /* What `save` was given in a search of the same board under the same rules, to carry on from.
     * No bytes here can harm memory, but wrong ones can give a wrong result: the caller must make
     * sure that they are whole. */
    archive_reader checkpoint;
} solver_options;

/* Keeps scratch memory, and tables that depend on a board's size alone, between calls. So a small
 * plain board of a size that it has seen lately is solved without allocating. For one thread. */
typedef struct solver solver;

/* Returns NULL if memory is short. */
solver *solver_new(void);
void solver_destroy(solver *self);

/* Solves a board under the classic rules: switches every light off, or on if `target_on`. The
 * board has at least one cell, and is within SOLVER_MAX_SIDE and SOLVER_MAX_CELLS.
 *
 * `presses` has room for bitmap_size() + BITMAP_PADDING bytes and does not overlap the board. It
 * receives a bitmap of the board's size whose spare bits are zero. That is the solution or, for an
 * unsolvable board with want_proof, presses that change nothing and cover an odd number of the
 * cells that must change. */
solver_result solver_solve_plain(solver *self, const bitmap *board, bool target_on,
                                 const solver_options *options, uint8_t *presses);

/* Any other rules. Arrays of cells have one byte a cell, row by row. */
typedef struct solver_variant {
    uint32_t rows, columns; /* from 1 to SOLVER_MAX_VARIANT_CELLS cells, holes included */
    uint8_t states;         /* from 2 to SOLVER_MAX_STATES; a press adds 1 modulo this */
    uint8_t target;         /* the state that every cell must reach */
    const uint8_t *holes;   /* not zero for a cell that is not there; or NULL */

    /* A press changes the cells under the non-zero bytes of a mask, centred on it. */
    const uint8_t *mask;
    uint32_t mask_rows, mask_columns; /* both odd */
    bool wrap; /* the board is a torus; a press still changes a cell at most once */

    /* If not NULL, this replaces the mask and wrap: pressing cell j changes cell i if bit
     * j * cells + i is set, counting from the top bit of the first byte. */
    const uint8_t *matrix;
    /* If not 0, the matrix is of this many buttons, up to SOLVER_MAX_VARIANT_CELLS. They stand
     * apart from the cells, so that a hole takes no button away. */
    uint32_t buttons;
} solver_variant;

/* Solves a board whose `cells` are each below variant->states; those at holes are ignored.
 *
 * `presses` receives how often to press each button, or else each cell, with 0 at holes. For an
 * unsolvable board with want_proof it receives a weight for each cell instead. Modulo the states,
 * no press changes the weighted sum of the cells, and that sum differs from the target's. */
solver_result solver_solve_variant(const solver_variant *variant, const uint8_t *cells,
                                   const solver_options *options, uint8_t *presses);

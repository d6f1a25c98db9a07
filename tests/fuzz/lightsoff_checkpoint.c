/* The solver's part of a checkpoint, as if its seal had held. Wrong bytes may give a wrong result,
 * but no fault. The first byte chooses the kind of proof.
 *
 * A seed is that byte and a checkpoint. With $SEEDS naming a folder, each first byte alone writes
 * its seed there. */
#include "require.h"
#include "solver/chaser.h"
#include "solver/classes.h"
#include "solver/decoder.h"
#include "solver/modular.h"

enum { ROWS = 11, COLUMNS = 23, NULLITY = 10, SIZE = BLOCK_BYTES, LIST_BITS = 2, PATIENCE = 8 };
enum { CLASSES, SYMMETRIC_CLASSES, TRANSFORM, ODOMETER, KINDS };

static uint8_t basis[NULLITY + 1][SIZE], classes[CLASS_COUNT][SIZE], first[2 * SIZE];
static const uint8_t dark[SIZE + BITMAP_PADDING];
static const bitmap board = {ROWS, COLUMNS, dark};
static uint64_t first_weight;
static walsh *transform;

static void prepare(const kernels *cpu)
{
    chaser *plan = chaser_new(cpu, ROWS, COLUMNS);
    transform = walsh_new();
    REQUIRE(plan && transform && chaser_nullity(plan) == NULLITY &&
            chaser_solve(plan, &board, true));
    first_weight = chaser_write_solution(plan, &board, true, first);
    chaser_first_quiet(plan);
    for (int i = 0; i < NULLITY; i++, chaser_next_quiet(plan))
        chaser_write_quiet(plan, basis[i]);
    for (uint32_t row = 0; row < ROWS; row++)
        for (uint32_t column = 0; column < COLUMNS; column++)
            classes[class_at(row, column)][row * bitmap_stride(COLUMNS) + column / 8] |=
                0x80 >> column % 8;
    chaser_destroy(plan);
}

/* It would not be chosen for so few solutions. */
static bool exhaust_by_classes(search_space *space, search *run, uint64_t budget)
{
    (void)budget;
    const classes_result found = classes_search((coset *)space, run, UINT64_MAX, LIST_BITS);
    coset_take((coset *)space, run, found.choice);
    return true;
}

typedef struct watch {
    search run;
    unsigned kind, polls, saves;
} watch;

static bool should_stop(void *context)
{
    return ++((watch *)context)->polls > PATIENCE;
}

static bool should_save(void *context)
{
    (void)context;
    return true;
}

/* Asks for a few more pauses, so that what was loaded is saved again. */
static void save(void *context, archive *state)
{
    watch *self = context;
    self->run.wants_pause = ++self->saves < 6;
    char path[4096];
    if (!getenv("SEEDS") || self->run.options->checkpoint.left > 0)
        return;
    snprintf(path, sizeof path, "%s/kind-%u", getenv("SEEDS"), self->kind);
    FILE *seed = fopen(path, "wb");
    REQUIRE(seed && fputc((int)self->kind, seed) != EOF &&
            fwrite(state->data, state->size, 1, seed) == 1 && fclose(seed) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const uint8_t orders[] = {3, 3, 3},
                         generators[3][SIZE] = {{1, 2}, {0, 1, 1}, {0, 0, 2, 1}};
    const kernels *cpu = kernels_for(cpu_best());
    if (size == 0)
        return 0;
    if (!transform)
        prepare(cpu);

    watch self = {.kind = data[0] % KINDS};
    uint8_t best[SIZE] = {2, 2, 2, 2};
    coset bits = {decoder_space, transform, NULLITY, *basis};
    modular_coset digits = {modular_space, 3, 3, *generators, orders};
    search_space *space = self.kind == ODOMETER ? &digits.space : &bits.space;
    space->size = SIZE;
    space->best = self.kind == ODOMETER ? best : memcpy(best, first, SIZE);
    space->weight = self.kind == ODOMETER ? 8 : first_weight;
    if (self.kind <= SYMMETRIC_CLASSES) {
        bits.classes = *classes;
        space->exhaust = exhaust_by_classes;
    }
    if (self.kind == SYMMETRIC_CLASSES)
        bits.mirrors = symmetries_of(&board);

    const solver_options options = {
        SOLVER_GOAL_FEWEST,         .context = &self, .should_stop = should_stop,
        .should_save = should_save, .save = save,     .checkpoint = {data + 1, size - 1}};
    self.run = search_start(cpu, &options);
    self.run.steps = space->weight;
    self.run.wants_pause = true;
    const uint64_t before = self.run.steps;
    search_run(&self.run, &space, 1);
    REQUIRE(self.run.steps <= before);
    return 0;
}

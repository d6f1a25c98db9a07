/* Variants: the rules become a system of linear equations with an unknown for each button and an
 * equation for each light. Unless the rules have buttons of their own, each light is a button. */
#include "engines.h"
#include "linear.h"
#include "pieces.h"
#include "symmetry.h"

#include <string.h>

enum { HOLE = -1 };

typedef struct puzzle {
    const solver_variant *rules;
    uint32_t cell_count; /* with the holes */
    uint32_t light_count;
    uint32_t reach; /* the most lights that a press changes, once fill_effects has looked */
    int16_t lights[SOLVER_MAX_VARIANT_CELLS]; /* the number of each cell's light, or HOLE */
    uint8_t excess[SOLVER_MAX_VARIANT_CELLS]; /* of each light over the target */
} puzzle;

static void puzzle_init(puzzle *self, const solver_variant *rules, const uint8_t *cells)
{
    *self = (puzzle){.rules = rules, .cell_count = rules->rows * rules->columns};
    for (uint32_t cell = 0; cell < self->cell_count; cell++) {
        self->lights[cell] = HOLE;
        if (rules->holes && rules->holes[cell])
            continue;
        self->excess[self->light_count] =
            (cells[cell] + rules->states - rules->target) % rules->states;
        self->lights[cell] = (int16_t)self->light_count++;
    }
}

/* Where entry `index` of a mask falls when its centre is on `centre`; `side` if off the board. */
static uint32_t locate(uint32_t centre, uint32_t index, uint32_t mask_side, uint32_t side,
                       bool wrap)
{
    const int64_t place = (int64_t)centre + index - mask_side / 2;
    if (wrap)
        return (uint32_t)((place % side + side) % side);
    return place >= 0 && place < side ? (uint32_t)place : side;
}

/* Sets changed[cell] to 1 for the cells that one press changes, and to 0 for the others. */
static void trace_press(const puzzle *self, uint32_t pressed, uint8_t *changed)
{
    const solver_variant *rules = self->rules;
    if (rules->matrix) {
        for (size_t cell = 0; cell < self->cell_count; cell++) {
            const size_t bit = (size_t)pressed * self->cell_count + cell;
            changed[cell] = rules->matrix[bit / 8] >> (7 - bit % 8) & 1;
        }
        return;
    }
    memset(changed, 0, self->cell_count);
    for (uint32_t i = 0; i < rules->mask_rows; i++) {
        const uint32_t row =
            locate(pressed / rules->columns, i, rules->mask_rows, rules->rows, rules->wrap);
        for (uint32_t j = 0; j < rules->mask_columns && row < rules->rows; j++) {
            const uint32_t column = locate(pressed % rules->columns, j, rules->mask_columns,
                                           rules->columns, rules->wrap);
            if (column < rules->columns && rules->mask[(size_t)i * rules->mask_columns + j])
                changed[row * rules->columns + column] = 1;
        }
    }
}

static void fill_effects(puzzle *self, search *run, bool transposed, linear *system)
{
    const uint64_t work =
        self->cell_count + 4 * (uint64_t)self->rules->mask_rows * self->rules->mask_columns;
    uint8_t changed[SOLVER_MAX_VARIANT_CELLS];
    const uint32_t buttons = self->rules->buttons, end = buttons ? buttons : self->cell_count;
    for (uint32_t pressed = 0; pressed < end && search_spend(run, work); pressed++) {
        const int from = buttons ? (int)pressed : self->lights[pressed];
        if (from == HOLE)
            continue;
        trace_press(self, pressed, changed);
        uint32_t reach = 0;
        for (uint32_t cell = 0; cell < self->cell_count; cell++) {
            const int to = self->lights[cell];
            if (!changed[cell] || to == HOLE)
                continue;
            system->effects[transposed ? to : from][transposed ? from : to] = 1;
            reach++;
        }
        self->reach = reach > self->reach ? reach : self->reach;
    }
}

/* Returns NULL if the search must end first. */
static linear *solve_system(puzzle *self, search *run, bool transposed)
{
    const uint32_t lights = self->light_count;
    const uint32_t buttons = self->rules->buttons ? self->rules->buttons : lights;
    linear *system = linear_new(transposed ? lights : buttons, transposed ? buttons : lights,
                                self->rules->states);
    if (!system) {
        run->out_of_memory = true;
        return NULL;
    }
    fill_effects(self, run, transposed, system);
    if (!transposed)
        memcpy(system->offset, self->excess, lights);
    if (linear_solve(system, run))
        return system;
    linear_destroy(system);
    return NULL;
}

static void write_cells(const puzzle *self, const uint8_t *digits, uint8_t *cells)
{
    for (uint32_t cell = 0; cell < self->cell_count; cell++)
        cells[cell] = self->lights[cell] == HOLE ? 0 : digits[self->lights[cell]];
}

/* The weightings that no press changes are the kernel of the transposed system. With any modulus,
 * a board that they cannot tell from the target is solvable, so one of the generators can. Returns
 * false if the search must end first. */
static bool write_proof(puzzle *self, search *run, uint8_t *weights)
{
    linear *system = solve_system(self, run, true);
    if (!system)
        return false;
    for (uint32_t i = 0; i < system->generator_count; i++) {
        uint32_t sum = 0;
        for (uint32_t j = 0; j < system->count; j++)
            sum += system->generators[i][j] * self->excess[j];
        if (sum % system->modulus) {
            write_cells(self, system->generators[i], weights);
            break;
        }
    }
    linear_destroy(system);
    return true;
}

static uint32_t multiplicity(unsigned prime, unsigned number)
{
    uint32_t count = 0;
    for (; number % prime == 0; number /= prime)
        count++;
    return count;
}

static void multiply_count(solver_count *count, unsigned factor)
{
    count->twos += multiplicity(2, factor);
    count->threes += multiplicity(3, factor);
    count->fives += multiplicity(5, factor);
    count->sevens += multiplicity(7, factor);
}

static void count_solutions(const linear *system, solver_result *result)
{
    for (uint32_t i = 0; i < system->generator_count; i++)
        multiply_count(&result->solutions, system->orders[i]);

    solver_count power = {0};
    for (uint32_t exponent = 0; exponent <= system->generator_count; exponent++) {
        if (memcmp(&power, &result->solutions, sizeof power) == 0) {
            result->has_nullity = true;
            result->nullity = exponent;
        }
        multiply_count(&power, system->modulus);
    }
}

/* How many presses it would take if none of them were wasted on any light. */
static uint64_t least_presses(const puzzle *self)
{
    uint64_t changes = 0;
    for (uint32_t i = 0; i < self->light_count; i++)
        changes += (self->rules->states - self->excess[i]) % self->rules->states;
    return self->reach ? (changes + self->reach - 1) / self->reach : 0;
}

static bool minimise(const puzzle *self, linear *system, search *run)
{
    if (run->options->goal != SOLVER_GOAL_ANY)
        run->floor = least_presses(self);
    const uint32_t columns = self->rules->columns;
    uint8_t classes[SOLVER_MAX_VARIANT_CELLS];
    for (uint32_t cell = 0; cell < self->cell_count; cell++)
        if (self->lights[cell] != HOLE)
            classes[self->lights[cell]] = (uint8_t)class_at(cell / columns, cell % columns);
    return pieces_minimise(system, self->rules->buttons ? NULL : classes, run);
}

typedef struct canvas {
    const puzzle *board;
    const linear *system;
    uint8_t *presses;
} canvas;

static void draw_presses(void *context)
{
    const canvas *self = context;
    if (self->board->rules->buttons)
        memcpy(self->presses, self->system->solution, self->board->rules->buttons);
    else
        write_cells(self->board, self->system->solution, self->presses);
}

static solver_result interrupted(const search *run)
{
    return (solver_result){.status = run->out_of_memory ? SOLVER_OUT_OF_MEMORY : SOLVER_STOPPED};
}

solver_result solver_solve_variant_with(const kernels *cpu, const solver_variant *variant,
                                        const uint8_t *cells, const solver_options *options,
                                        uint8_t *presses)
{
    puzzle board;
    puzzle_init(&board, variant, cells);

    /* There is no progress to report until there is a solution. */
    solver_options silent = *options;
    silent.progress = NULL;
    search run = search_start(cpu, &silent);
    linear *system = solve_system(&board, &run, false);
    if (!system)
        return interrupted(&run);

    solver_result result = {.status = SOLVER_UNSOLVABLE};
    count_solutions(system, &result);
    if (!system->solvable) {
        linear_destroy(system);
        const bool done = !options->want_proof || write_proof(&board, &run, presses);
        return done ? result : interrupted(&run);
    }

    canvas answer = {&board, system, presses};
    run = search_start(cpu, options);
    run.known = result;
    run.view = (search_view){draw_presses, &answer};
    for (uint32_t i = 0; i < system->count; i++)
        run.steps += system->solution[i];
    result = search_result(&run, minimise(&board, system, &run));
    draw_presses(&answer);
    linear_destroy(system);
    return result;
}

solver_result solver_solve_variant(const solver_variant *variant, const uint8_t *cells,
                                   const solver_options *options, uint8_t *presses)
{
    return solver_solve_variant_with(kernels_for(cpu_best()), variant, cells, options, presses);
}

/* Sudoku as a plugin for puzzled. The tutorial in puzzled's docs goes through this file. */
#include "solver.h"

#include <puzzled/kit.h>
#include <string.h>

/* The first ten symbols are worth what they say, and all after them are empty cells too. */
static const puzzled_grid_style style = {
    .symbols = ".1234567890_", .decoration = "|-+", .rows = SIDE, .columns = SIDE};

static puzzled_outcome read_grid(const puzzled_job *job, puzzled_input input, puzzled_grid *text,
                                 grid *digits)
{
    int values[CELLS];
    PUZZLED_TRY(puzzled_grid_read(text, job, input, &style, values, CELLS));
    for (int cell = 0; cell < CELLS; cell++)
        digits->cells[cell] = (uint8_t)(values[cell] <= SIDE ? values[cell] : 0);
    return PUZZLED_OK;
}

static void write_grid(const puzzled_job *job, const grid *digits, bool one_line)
{
    if (*job->output_format)
        one_line = strcmp(job->output_format, "line") == 0;
    job->host->set_format(job, one_line ? "line" : "grid");
    for (int cell = 0; cell < CELLS; cell++) {
        bool ends_line = (cell + 1) % (one_line ? CELLS : SIDE) == 0;
        job->host->print(job, "%c%s", style.symbols[digits->cells[cell]], ends_line ? "\n" : "");
    }
}

static bool should_stop(const void *context)
{
    const puzzled_job *job = context;
    return job->host->should_stop(job);
}

static puzzled_outcome blame(const puzzled_grid *text, puzzled_outcome outcome, int cell,
                             const char *fault)
{
    return puzzled_grid_fail(text, (size_t)cell, outcome, "the cell in row %d, column %d %s",
                             cell / SIDE + 1, cell % SIDE + 1, fault);
}

static uint64_t count_empty(const grid *puzzle)
{
    uint64_t count = 0;
    for (int cell = 0; cell < CELLS; cell++)
        count += puzzle->cells[cell] == 0;
    return count;
}

static puzzled_outcome solve(const puzzled_job *job)
{
    grid puzzle;
    puzzled_grid text;
    PUZZLED_TRY(read_grid(job, PUZZLED_IN_PUZZLE, &text, &puzzle));
    int clash = find_clash(&puzzle);
    if (clash >= 0)
        return blame(&text, PUZZLED_UNSOLVABLE, clash, "repeats a digit");

    search found = {.should_stop = should_stop, .context = job};
    search_run(&found, &puzzle);
    if (found.solutions == 0 && found.stopped)
        return PUZZLED_STOPPED;
    if (found.solutions == 0)
        return job->host->fail(job, PUZZLED_UNSOLVABLE, "no grid fits these clues");
    if (found.solutions > 1)
        job->host->warn(job, "the puzzle has more than one solution");

    job->host->set_steps(job, count_empty(&puzzle));
    write_grid(job, &found.first, text.one_line);
    return PUZZLED_OK;
}

static puzzled_outcome check(const puzzled_job *job)
{
    grid puzzle, answer;
    puzzled_grid text;
    PUZZLED_TRY(read_grid(job, PUZZLED_IN_PUZZLE, &text, &puzzle));
    PUZZLED_TRY(read_grid(job, PUZZLED_IN_ANSWER, &text, &answer));

    for (int cell = 0; cell < CELLS; cell++) {
        if (!answer.cells[cell])
            return blame(&text, PUZZLED_WRONG_ANSWER, cell, "is empty");
        if (puzzle.cells[cell] && puzzle.cells[cell] != answer.cells[cell])
            return blame(&text, PUZZLED_WRONG_ANSWER, cell, "differs from its clue");
    }
    int clash = find_clash(&answer);
    return clash < 0 ? PUZZLED_OK : blame(&text, PUZZLED_WRONG_ANSWER, clash, "repeats a digit");
}

static puzzled_outcome generate(const puzzled_job *job)
{
    int64_t clues = 0;
    PUZZLED_TRY(puzzled_option_integer(job, "clues", 17, CELLS, &clues));

    grid puzzle;
    search inventor = {.should_stop = should_stop, .context = job};
    if (!search_invent(&inventor, job->seed, (int)clues, &puzzle))
        return PUZZLED_STOPPED;
    job->host->set_detail(job, "clues", "%d", CELLS - (int)count_empty(&puzzle));
    write_grid(job, &puzzle, false);
    return PUZZLED_OK;
}

static const puzzled_format formats[] = {
    {"grid", PUZZLED_FORMAT_READ | PUZZLED_FORMAT_WRITE, "nine lines of nine cells; '.' is empty"},
    {"line", PUZZLED_FORMAT_READ | PUZZLED_FORMAT_WRITE, "all 81 cells in one line"},
    {NULL},
};

static const puzzled_option options[] = {
    {"clues", "30", "for generate: how many to leave, or more if the solution needs them"},
    {NULL},
};

const puzzled_plugin *puzzled_plugin_entry(void)
{
    static const puzzled_plugin plugin = {
        .abi = PUZZLED_ABI,
        .name = "sudoku",
        .version = "1.0",
        .summary = "Fills a 9 x 9 grid so that no row, column or box repeats a digit",
        .formats = formats,
        .options = options,
        .example = ".2.7.6.9.\n"
                   "1...29.7.\n"
                   "5...1....\n"
                   ".92.6.8..\n"
                   ".......6.\n"
                   ".8....3.7\n"
                   "..1.....4\n"
                   "........3\n"
                   "76..8..1.\n",
        .solve = solve,
        .check = check,
        .generate = generate,
    };
    return &plugin;
}

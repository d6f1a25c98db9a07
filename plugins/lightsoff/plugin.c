/* Lights Off: press lights, each of which also toggles its neighbours, until all are off.
 *
 * read/ turns any format into boards, solver/ holds the mathematics, and write/ turns presses into
 * any format. solve.c, check.c and generate.c each lead one call through them. */
#include <puzzled/plugin.h>

#include "check.h"
#include "format.h"
#include "generate.h"
#include "solve.h"

extern const char lightsoff_schema[];

static const puzzled_option options[] = {
    {"goal", "auto",
     "fewest: search for the fewest presses until the deadline; any: the first solution; "
     "auto: the fewest where that is quick"},
    {"threads", "1", "how many cores a proof may use under goal=fewest; the presses are the same"},
    {"header", "auto", "whether a grid starts with a size line: true, false or auto"},
    {"on", NULL, "the symbol of a lit cell; one other symbol then means off"},
    {"hole", NULL, "the symbol of a cell that is not there"},
    {"wrap", "false", "true: opposite edges meet"},
    {"press", "cross",
     "what a press changes: cross, diagonal, square, lines or a centred mask such as 010/111/010"},
    {"states", "2", "from 2 to 10; cells are digits, and a press adds 1 modulo this"},
    {"target", "off",
     "the state that all cells must reach: off, on (the highest) or a digit; or a board of them, "
     "such as 111/101/111"},
    {"size", NULL,
     "the side of a square board, whose cells may then be on one line; generate makes 5"},
    {"rows", NULL, "the number of rows, in place of size"},
    {"columns", NULL, "the number of columns, in place of size"},
    {"steps", NULL,
     "for generate: the fewest presses that solve the board, or a range such as 5-8"},
    {"require", "any", "for check: any right answer, or only one with the fewest presses: fewest"},
    {NULL},
};

static workspace memory;

static puzzled_outcome solve(const puzzled_job *job)
{
    return solve_job(job, &memory);
}

static puzzled_outcome check(const puzzled_job *job)
{
    return check_job(job, &memory);
}

static puzzled_outcome generate(const puzzled_job *job)
{
    return generate_job(job, &memory);
}

static puzzled_outcome init(const puzzled_setup *setup)
{
    if (!PUZZLED_HAS(setup->host, save))
        return setup->host->fail(NULL, PUZZLED_FAILED, "it needs a daemon of release 1.2 or later");
    memory.solver = solver_new();
    return memory.solver ? PUZZLED_OK : PUZZLED_OUT_OF_MEMORY;
}

static void fini(void)
{
    solver_destroy(memory.solver);
    board_list_release(&memory.boards);
    board_list_release(&memory.targets);
    board_list_release(&memory.claims);
    scratch_release(&memory.pattern);
    scratch_release(&memory.row);
    scratch_release(&memory.presses);
    scratch_release(&memory.excess);
    scratch_release(&memory.lights);
}

const puzzled_plugin *puzzled_plugin_entry(void)
{
    static const puzzled_plugin plugin = {
        .abi = PUZZLED_ABI,
        .name = "lightsoff",
        .version = PUZZLED_VERSION,
        .summary = "Lights Off: switch every light off, when a press also toggles the neighbours",
        .formats = format_list,
        .options = options,
        .example = "1\n3\n000\n110\n010\n",
        .schema = lightsoff_schema,
        .solve = solve,
        .check = check,
        .generate = generate,
        .init = init,
        .fini = fini,
    };
    return &plugin;
}

/* The Jetpack plugin: its description, and its calls as read, work, write. */
#include "common/option.h"
#include "common/try.h"
#include "jetpack/check.h"
#include "jetpack/field_reader.h"
#include "jetpack/generate.h"
#include "jetpack/output.h"

extern const char jetpack_schema[];

/* Tables and warm buffers. Nothing in them carries over from one job's result to the next. */
static field_memory reader;
static pilot *solver;

static puzzled_outcome explain_impossible(const puzzled_job *job, const field *course, size_t wall)
{
    if (wall == course->columns)
        return job->host->fail(job, PUZZLED_UNSOLVABLE,
                               "every flight arrives with the jetpack on, which finish=off "
                               "forbids; -o finish=any allows it");
    job->host->set_detail(job, "unreachable_column", "%zu", wall + 1);
    return job->host->fail(job, PUZZLED_UNSOLVABLE, "no flight reaches column %zu", wall + 1);
}

static void report(const puzzled_job *job, const flight *route, launch start)
{
    job->host->set_steps(job, route->steps);
    job->host->set_optimal(job, route->steps == route->fewest);
    if (start == LAUNCH_IF_FORCED && route->operations && route->switches[0] == 0)
        job->host->warn(job,
                        "every flight fires at t = 0, which judges that ask for t >= 1 refuse");
}

static puzzled_outcome solve(const puzzled_job *job)
{
    goal aim;
    TRY(option_goal(job, &aim));
    TRY(option_require(job, &(bool){false}));
    field course;
    format_id input;
    TRY(field_read(&reader, job, &course, &input));
    format_id output =
        format_named(job->output_format, input == FORMAT_UNKNOWN ? FORMAT_COCI : input);
    finish ending;
    TRY(format_finish(job, input, output, &ending));
    TRY(output_begin(job, output, course.columns));

    /* A flight that is under way is for a game, not for a judge. */
    bool is_under_way = course.start.column || course.start.height || course.start.is_on;
    bool is_for_judge = output == FORMAT_COCI && aim != GOAL_FEWEST && !is_under_way;
    launch start = is_for_judge ? LAUNCH_IF_FORCED : LAUNCH_IF_BETTER;
    flight route;
    if (!pilot_fly(solver, &course, ending, start, &route))
        return PUZZLED_OUT_OF_MEMORY;
    TRY(output_flight(job, output, &course, &route));
    if (!route.exists)
        return explain_impossible(job, &course, route.wall);
    report(job, &route, start);
    return PUZZLED_OK;
}

static puzzled_outcome check(const puzzled_job *job)
{
    goal aim;
    TRY(option_goal(job, &aim));
    field course;
    format_id input;
    TRY(field_read(&reader, job, &course, &input));
    return check_answer(job, &course, input, solver);
}

static puzzled_outcome generate(const puzzled_job *job)
{
    return generate_job(job, solver);
}

static puzzled_outcome init(const puzzled_setup *setup)
{
    (void)setup;
    solver = pilot_new(cpu_best());
    return solver ? PUZZLED_OK : PUZZLED_OUT_OF_MEMORY;
}

static void fini(void)
{
    pilot_destroy(solver);
    field_memory_release(&reader);
}

static const puzzled_option options[] = {
    {"goal", "auto",
     "fewest: the fewest operations; auto or any: the same, but coci output avoids t = 0 if it "
     "can"},
    {"finish", NULL,
     "any: may arrive with the jetpack on; off: may not (the default if a format is toggle)"},
    {"start_row", "10", "the row that the flight begins in, from 1 at the top to 10 at the bottom"},
    {"start_column", "1", "the column that it begins in; the answer keeps the whole field's times"},
    {"start_on", "false", "true: the jetpack is on already, and to carry on is no new operation"},
    {"on", NULL, "the symbol of an obstacle; one other symbol then means a free cell"},
    {"require", "any",
     "for check: any right answer, or only one with the fewest operations: fewest"},
    {"steps", NULL,
     "for generate: the fewest operations that cross the field, or a range such as 5-8"},
    {"columns", NULL, "the field's width, up to 5000000; generate makes 30"},
    {"density", "0.3", "for generate: the share of cells that are obstacles, from 0 to 1"},
    {NULL},
};

const puzzled_plugin *puzzled_plugin_entry(void)
{
    static const puzzled_plugin plugin = {
        .abi = PUZZLED_ABI,
        .name = "jetpack",
        .version = PUZZLED_VERSION,
        .summary = "Flies through a field of obstacles with the fewest bursts of a jetpack",
        .formats = format_list,
        .options = options,
        .example = "11\n"
                   ".....XX...X\n"
                   "....XX...XX\n"
                   "...XX...XX.\n"
                   "...........\n"
                   "....XXX....\n"
                   "...........\n"
                   ".....X.....\n"
                   "....XX...X.\n"
                   "...XX...XX.\n"
                   "...X...XX..\n",
        .schema = jetpack_schema,
        .solve = solve,
        .check = check,
        .generate = generate,
        .init = init,
        .fini = fini,
    };
    return &plugin;
}

/* A race of two real SAT solvers, with a core for each, beside each of them alone. CaDiCaL is the
 * quicker on parity chains, and MiniSat on random clauses. */

#include "figures.h"
#include "parts.h"
#include "zeromq.h"

#include <err.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

enum { CADICAL, MINISAT, RACE, PLUGINS };
enum { FORMULAS = 7, CHAIN_LENGTH = 26, VARIABLES = 200, CLAUSES = 880 };

static const char *const names[PLUGINS] = {"cadical", "minisat", "both"};

static int draw(unsigned short state[3], int count)
{
    return (int)(nrand48(state) % count);
}

/* The same variables in two orders, whose sums must be even and odd. */
static void write_chains(FILE *out, unsigned short state[3], int length)
{
    int order[CHAIN_LENGTH] = {0}, last = length;
    fprintf(out, "p cnf %d %d\n", 3 * length - 2, 8 * length - 6);
    for (int sign = -1; sign <= 1; sign += 2) {
        for (int i = 0; i < length; i++) {
            int other = draw(state, i + 1);
            order[i] = order[other];
            order[other] = i + 1;
        }
        int sum = order[0];
        for (int i = 1; i < length; i++) {
            last++;
            for (int a = -1; a <= 1; a += 2)
                for (int b = -1; b <= 1; b += 2)
                    fprintf(out, "%d %d %d 0\n", a * sum, b * order[i], -a * b * last);
            sum = last;
        }
        fprintf(out, "%d 0\n", sign * sum);
    }
}

static void write_random_clauses(FILE *out, unsigned short state[3])
{
    fprintf(out, "p cnf %d %d\n", VARIABLES, CLAUSES);
    for (int i = 0; i < 3 * CLAUSES; i++) {
        int variable = 1 + draw(state, VARIABLES);
        fprintf(out, i % 3 < 2 ? "%d " : "%d 0\n", draw(state, 2) ? variable : -variable);
    }
}

/* The first is so small that only the race's own cost shows. */
static ProtobufCBinaryData make_formula(int number)
{
    unsigned short state[3] = {1, 2, (unsigned short)number};
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        err(1, "open_memstream");
    if (number % 2 == 0)
        write_chains(out, state, number == 0 ? 4 : CHAIN_LENGTH);
    else
        write_random_clauses(out, state);
    fclose(out);
    return (ProtobufCBinaryData){size, (uint8_t *)text};
}

/* Exits unless the verdict is the same as the one before, if there was one. */
static double solve(server *daemon, int plugin, ProtobufCBinaryData formula,
                    Puzzled__V1__Status *verdict)
{
    Puzzled__V1__SolveRequest call = PUZZLED__V1__SOLVE_REQUEST__INIT;
    call.plugin = (char *)names[plugin];
    call.puzzle = formula;
    packed request = pack_request(1, PUZZLED__V1__REQUEST__CALL_SOLVE, &call);
    zmq_msg_t frame;
    double start = seconds_now();
    server_send(daemon, request);
    server_receive_frame(daemon, &frame);
    double elapsed = seconds_now() - start;

    Puzzled__V1__Reply *reply =
        puzzled__v1__reply__unpack(NULL, zmq_msg_size(&frame), zmq_msg_data(&frame));
    if (!reply || reply->body_case != PUZZLED__V1__REPLY__BODY_RESULT ||
        (*verdict && reply->status != *verdict))
        errx(1, "%s has no verdict, or another: %s", names[plugin], reply ? reply->message : "");
    *verdict = reply->status;
    puzzled__v1__reply__free_unpacked(reply, NULL);
    zmq_msg_close(&frame);
    free(request.data);
    return elapsed;
}

static void fill_folder(const char *folder, char paths[PLUGINS][PATH_MAX])
{
    for (int plugin = 0; plugin < PLUGINS; plugin++)
        snprintf(paths[plugin], PATH_MAX, "%s/%s.conf", folder, names[plugin]);
    FILE *file = fopen(paths[RACE], "we");
    if (!file || fputs("race = cadical, minisat\n", file) < 0 || fclose(file) != 0 ||
        symlink(RECIPES "/cadical.conf", paths[CADICAL]) != 0 ||
        symlink(RECIPES "/minisat.conf", paths[MINISAT]) != 0)
        err(1, "%s", folder);
}

static double median(series times)
{
    return median_of(times.values, times.count);
}

static void print_rows(series times[FORMULAS][PLUGINS])
{
    series totals[PLUGINS], best_total = {.count = ROUNDS}, worst = {0}, worst_allowance = {0};
    for (int plugin = 0; plugin < PLUGINS; plugin++)
        totals[plugin] = best_total;
    for (int formula = 0; formula < FORMULAS; formula++) {
        const series *own = times[formula];
        series allowance = {0};
        for (int round = 0; round < ROUNDS; round++) {
            double better = MIN(own[CADICAL].values[round], own[MINISAT].values[round]);
            series_add(&allowance, 1.2 * better + 0.020);
            best_total.values[round] += better;
            for (int plugin = 0; plugin < PLUGINS; plugin++)
                totals[plugin].values[round] += own[plugin].values[round];
        }
        if (formula == 0 ||
            median(own[RACE]) / median(allowance) > median(worst) / median(worst_allowance)) {
            worst = own[RACE];
            worst_allowance = allowance;
        }
    }
    const char *work = "A race of CaDiCaL and MiniSat on 7 formulas";
    table_row(work, totals[RACE], "CaDiCaL alone", totals[CADICAL], SECONDS, AT_LEAST_TIMES_AS_FAST,
              1);
    table_row(work, totals[RACE], "MiniSat alone", totals[MINISAT], SECONDS, AT_LEAST_TIMES_AS_FAST,
              1);
    table_row(work, totals[RACE], "the better one on each", best_total, SECONDS, AT_MOST_TIMES, 0);
    table_row("That race on its worst formula", worst, "1.2 times the better one, plus 20 ms",
              worst_allowance, SECONDS, AT_MOST_TIMES, 1);
}

void bench_race(void)
{
    char folder[] = P_tmpdir "/puzzled-bench-XXXXXX", paths[PLUGINS][PATH_MAX];
    if (!mkdtemp(folder))
        err(1, "%s", folder);
    fill_folder(folder, paths);
    server daemon = server_start_with((const char *[]){"--plugins", folder, "--cores", "2", NULL});
    series times[FORMULAS][PLUGINS] = {0};
    for (int number = 0; number < FORMULAS; number++) {
        ProtobufCBinaryData formula = make_formula(number);
        Puzzled__V1__Status verdict = 0;
        for (int round = 0; round < ROUNDS; round++)
            for (int plugin = 0; plugin < PLUGINS; plugin++)
                series_add(&times[number][plugin], solve(&daemon, plugin, formula, &verdict));
        free(formula.data);
    }
    server_stop(&daemon);
    for (int plugin = 0; plugin < PLUGINS; plugin++)
        unlink(paths[plugin]);
    rmdir(folder);
    print_rows(times);
}

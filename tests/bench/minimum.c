/* Searches for the fewest presses. The part `minimum` has the quick ones, and `proofs` those that
 * take seconds, each of which runs once. */

#include "figures.h"
#include "parts.h"
#include "solver/engines.h"
#include "zeromq.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TIMEOUT_MS = 600000 };

typedef ProtobufCBinaryData board;

static board lit_board(size_t side)
{
    board self = {side * (side + 1), allocate(side, side + 1)};
    for (size_t i = 0; i < self.len; i++)
        self.data[i] = i % (side + 1) == side ? '\n' : '1';
    return self;
}

/* Adds the time of a solve to a series, and returns its checked result. `threads` may be NULL. */
static Puzzled__V1__Reply *time_solve(server *daemon, board puzzle, const char *goal,
                                      const char *threads, series *times)
{
    Puzzled__V1__SolveRequest__OptionsEntry entries[] = {
        PUZZLED__V1__SOLVE_REQUEST__OPTIONS_ENTRY__INIT,
        PUZZLED__V1__SOLVE_REQUEST__OPTIONS_ENTRY__INIT};
    entries[0].key = "goal";
    entries[0].value = (char *)goal;
    entries[1].key = "threads";
    entries[1].value = (char *)threads;
    Puzzled__V1__SolveRequest solve = PUZZLED__V1__SOLVE_REQUEST__INIT;
    solve.plugin = "lightsoff";
    solve.puzzle = puzzle;
    solve.timeout_ms = TIMEOUT_MS;
    solve.n_options = threads ? 2 : 1;
    solve.options = (Puzzled__V1__SolveRequest__OptionsEntry *[]){&entries[0], &entries[1]};

    Puzzled__V1__Reply *reply;
    packed request = pack_request(1, PUZZLED__V1__REQUEST__CALL_SOLVE, &solve);
    server_round_trip(daemon, request, &reply);
    free(request.data);
    series_add(times, (double)reply->result->solve_us / 1e6);
    server_check(daemon, "lightsoff", puzzle, reply->result);
    return reply;
}

/* Exits unless it proves a minimum. */
static series time_proof(server *daemon, board puzzle, const char *threads)
{
    series times = {0};
    Puzzled__V1__Reply *reply = time_solve(daemon, puzzle, "fewest", threads, &times);
    if (!reply->result->optimal)
        errx(1, "a search ended with %ju presses and no proof", reply->result->steps);
    puzzled__v1__reply__free_unpacked(reply, NULL);
    return times;
}

static void bench_threads(server *daemon, const char *work, board puzzle)
{
    series one = time_proof(daemon, puzzle, "1");
    table_row(work, time_proof(daemon, puzzle, "2"), "1 thread", one, SECONDS,
              AT_LEAST_TIMES_AS_FAST, 1.7);
    free(puzzle.data);
}

/* No option turns symmetry off, so this calls the solver itself. */
static void bench_symmetry(uint32_t side, uint64_t fewest, int rounds)
{
    const size_t size = bitmap_size(side, side) + BITMAP_PADDING;
    uint8_t *dark = allocate(2, size);
    solver *engines[] = {solver_new(), solver_new()};
    if (!engines[0] || !engines[1])
        errx(1, "out of memory");
    solver_ignore_symmetry(engines[1]);
    series times[2] = {0};
    for (int turn = 0; turn < 2 * rounds; turn++) {
        const double start = seconds_now();
        const solver_result result =
            solver_solve_plain(engines[turn % 2], &(bitmap){side, side, dark}, true,
                               &(solver_options){SOLVER_GOAL_FEWEST}, dark + size);
        series_add(&times[turn % 2], seconds_now() - start);
        if (!result.optimal || result.steps != fewest)
            errx(1, "side %u has %ju presses, and no proof of %ju", side, result.steps, fewest);
    }
    char work[80];
    snprintf(work, sizeof work, "Lights Off, lit %u × %u, fewest", side, side);
    table_row(work, times[0], "the same search without symmetry", times[1], SECONDS,
              AT_LEAST_TIMES_AS_FAST, 4);
    solver_destroy(engines[0]);
    solver_destroy(engines[1]);
    free(dark);
}

/* Presses cells at random on a dark board, and returns how many. */
static uint64_t press_some(board puzzle, int side, double share)
{
    static const int cross[][2] = {{0, 0}, {-1, 0}, {1, 0}, {0, -1}, {0, 1}};
    uint64_t presses = 0;
    for (int cell = 0; cell < side * side; cell++)
        puzzle.data[cell + cell / side] = '0';
    for (int cell = 0; cell < side * side; cell++) {
        if (drand48() >= share)
            continue;
        presses++;
        for (int i = 0; i < 5; i++) {
            int row = cell / side + cross[i][0], column = cell % side + cross[i][1];
            if (row >= 0 && row < side && column >= 0 && column < side)
                puzzle.data[row * (side + 1) + column] ^= 1;
        }
    }
    return presses;
}

/* Side 123 has the most solutions of any square up to 130. */
static void bench_sparse(server *daemon)
{
    enum { SIDE = 123 };
    board puzzle = lit_board(SIDE);
    series times = {0}, first = {0};
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t presses = press_some(puzzle, SIDE, 0.04);
        Puzzled__V1__Reply *reply = time_solve(daemon, puzzle, "auto", NULL, &times);
        if (reply->result->steps > presses)
            errx(1, "auto needs %ju presses where %ju made the board", reply->result->steps,
                 presses);
        puzzled__v1__reply__free_unpacked(reply, NULL);
        puzzled__v1__reply__free_unpacked(time_solve(daemon, puzzle, "any", NULL, &first), NULL);
    }
    table_row("123 × 123 with 4% pressed, auto", times, "its first solution", first, SECONDS,
              AT_MOST_TIMES, 0);
    free(puzzle.data);
}

void bench_minimum(void)
{
    bench_symmetry(119, 6409, ROUNDS);
    bench_symmetry(125, 7311, ROUNDS);
    server daemon = server_start_puzzled(NULL);
    bench_sparse(&daemon);
    server_stop(&daemon);
}

void bench_proofs(void)
{
    static const uint32_t minima[][2] = {
        {126, 7364}, {128, 7632}, {129, 7643}, {95, 4095}, {79, 2629}};
    for (size_t i = 0; i < sizeof minima / sizeof *minima; i++)
        bench_symmetry(minima[i][0], minima[i][1], 1);

    server daemon = server_start_puzzled(NULL);
    zmq_setsockopt(daemon.dealer, ZMQ_RCVTIMEO, &(int){TIMEOUT_MS}, sizeof(int));
    bench_threads(&daemon, "Random 79 × 79, fewest, 2 threads",
                  server_generate(&daemon, "lightsoff", "grid", "size", "79", 0));
    bench_threads(&daemon, "Lit 95 × 95, fewest, 2 threads", lit_board(95));
    server_stop(&daemon);
}

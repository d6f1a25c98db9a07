/* Proofs of the fewest presses, as the daemon times them. The unit is the time that release 1.0
 * takes to prove the lit board of 39 × 39, by weighing all 2^32 solutions. A proof that takes
 * seconds runs once. */

#include "figures.h"
#include "parts.h"
#include "zeromq.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BASELINE_ROUNDS = 3, TIMEOUT_MS = 600000 };

static const char BASELINE[] = "1.0, lit 39 × 39";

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

/* Exits unless every round proves the minimum, and that is `fewest` unless it is 0. */
static series time_proof(server *daemon, board puzzle, uint64_t fewest, const char *threads,
                         int rounds)
{
    series times = {0};
    for (int round = 0; round < rounds; round++) {
        Puzzled__V1__Reply *reply = time_solve(daemon, puzzle, "fewest", threads, &times);
        if (!reply->result->optimal || (fewest && reply->result->steps != fewest))
            errx(1, "a search ended with %ju presses and no proof of %ju", reply->result->steps,
                 fewest);
        puzzled__v1__reply__free_unpacked(reply, NULL);
    }
    return times;
}

static series time_lit(server *daemon, size_t side, uint64_t fewest, int rounds)
{
    board puzzle = lit_board(side);
    series times = time_proof(daemon, puzzle, fewest, NULL, rounds);
    free(puzzle.data);
    return times;
}

static void bench_threads(server *daemon, const char *work, board puzzle, uint64_t fewest,
                          series baseline)
{
    series one = time_proof(daemon, puzzle, fewest, "1", 1);
    series two = time_proof(daemon, puzzle, fewest, "2", 1);
    char shared[80];
    snprintf(shared, sizeof shared, "%s, 2 threads", work);
    table_row(work, one, BASELINE, baseline, SECONDS, AT_MOST_TIMES, 40);
    table_row(shared, two, "1 thread", one, SECONDS, AT_LEAST_TIMES_AS_FAST, 1.7);
    free(puzzle.data);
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
static series time_sparse(server *daemon)
{
    enum { SIDE = 123 };
    board puzzle = lit_board(SIDE);
    series times = {0};
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t presses = press_some(puzzle, SIDE, 0.04);
        Puzzled__V1__Reply *reply = time_solve(daemon, puzzle, "auto", NULL, &times);
        if (reply->result->steps > presses)
            errx(1, "auto needs %ju presses where %ju made the board", reply->result->steps,
                 presses);
        puzzled__v1__reply__free_unpacked(reply, NULL);
    }
    free(puzzle.data);
    return times;
}

void bench_minimum(void)
{
    if (!has_baseline()) {
        warnx("the part minimum needs release 1.0 from the history");
        return;
    }
    server release = server_start_baseline();
    series baseline = time_lit(&release, 39, 561, BASELINE_ROUNDS);
    server_stop(&release);

    server daemon = server_start_puzzled(NULL);
    zmq_setsockopt(daemon.dealer, ZMQ_RCVTIMEO, &(int){TIMEOUT_MS}, sizeof(int));
    table_row("Lights Off, lit 39 × 39, fewest", time_lit(&daemon, 39, 561, ROUNDS), BASELINE,
              baseline, SECONDS, AT_LEAST_TIMES_AS_FAST, 200);
    table_row("Lit 61 × 61, fewest", time_lit(&daemon, 61, 1629, ROUNDS), BASELINE, baseline,
              SECONDS, AT_LEAST_TIMES_AS_FAST, 30);
    table_row("Lit 79 × 79, fewest", time_lit(&daemon, 79, 2629, 1), BASELINE, baseline, SECONDS,
              AT_MOST_TIMES, 8);
    bench_threads(&daemon, "Random 79 × 79, fewest",
                  server_generate(&daemon, "lightsoff", "grid", "size", "79", 0), 0, baseline);
    bench_threads(&daemon, "Lit 95 × 95, fewest", lit_board(95), 0, baseline);
    table_row("123 × 123 with 4% pressed, auto", time_sparse(&daemon), BASELINE, baseline, SECONDS,
              AT_LEAST_TIMES_AS_FAST, 50);
    server_stop(&daemon);
}

#include "jobs.h"
#include "messages.h"
#include "oracle.h"

/* The number of solutions that the last result's details state. */
static int stated_solutions(int states)
{
    const char *nullity = call_detail("nullity");
    char *at = (char *)(nullity ? nullity : call_detail("solutions"));
    int product = 1;
    for (; *at; at += strspn(at, " *")) {
        int base = nullity ? states : (int)strtol(at, &at, 10);
        for (long power = strtol(at + !nullity, &at, 10); power > 0; power--)
            product *= base;
    }
    return product;
}

static void try_as_text(const game *start, int fewest, int wins)
{
    const char *puzzle = game_text(start);
    call_result result = SOLVE(puzzle, .options = game_options(start, "fewest"));
    if (fewest < 0) {
        expect(result, PUZZLED_UNSOLVABLE, "no solution");
        cr_assert_str_eq(result.data, "IMPOSSIBLE\n");
    } else {
        game played = *start;
        cr_assert(game_press_grid(&played, result.data) && game_is_won(&played), "%s", puzzle);
        cr_assert(result.steps == (uint64_t)fewest && result.optimal, "%s", puzzle);
        cr_assert_eq(stated_solutions(start->states), wins, "%s", puzzle);
    }
    char *answer = keep(result);
    expect(CHECK(puzzle, .answer = answer, .options = game_options(start, "any")), PUZZLED_OK, "");
    free(answer);
}

/* The same game as a Puzzle, with its press always spelled out as a mask. */
static size_t pack_puzzle(const game *start, uint8_t *bytes)
{
    uint32_t cells[MAX_CELLS];
    pb_position places[MAX_CELLS], *holes[MAX_CELLS];
    pb_board board = PB(BOARD__INIT), *boards = &board;
    board.rows = start->rows;
    board.columns = start->columns;
    board.cells = cells;
    board.holes = holes;
    for (uint32_t i = 0; i < board.rows * board.columns; i++) {
        cells[board.n_cells++] = start->cells[i] == HOLE ? 0 : start->cells[i];
        places[i] = (pb_position)PB(POSITION__INIT);
        places[i].row = i / board.columns + 1;
        places[i].column = i % board.columns + 1;
        if (start->cells[i] == HOLE)
            holes[board.n_holes++] = &places[i];
    }

    protobuf_c_boolean changes[MAX_CELLS];
    pb_mask mask = PB(MASK__INIT);
    mask.cells = changes;
    for (const char *at = start->mask; *at; at++) {
        if (*at != '/')
            changes[mask.n_cells++] = *at == '1';
    }
    mask.columns = strcspn(start->mask, "/");
    mask.rows = mask.n_cells / mask.columns;

    pb_rules rules = PB(RULES__INIT);
    rules.press_case = PB(RULES__PRESS_MASK);
    rules.mask = &mask;
    rules.wrap = start->wrap;
    rules.states = start->states;
    rules.target = start->target;
    pb_puzzle puzzle = PB(PUZZLE__INIT);
    puzzle.n_boards = 1;
    puzzle.boards = &boards;
    puzzle.rules = &rules;
    return protobuf_c_message_pack(&puzzle.base, bytes);
}

static puzzled_outcome check_typed(call request, const pb_answer *answer)
{
    static uint8_t bytes[MAX_TEXT];
    request.kind = CALL_CHECK;
    request.answer = (const char *)bytes;
    request.answer_size = protobuf_c_message_pack(&answer->base, bytes);
    return run_job(request).outcome;
}

static void try_as_proto(const game *start, int fewest, rng *random)
{
    static uint8_t bytes[MAX_TEXT];
    call request = {CALL_SOLVE, (const char *)bytes, pack_puzzle(start, bytes), "proto",
                    OPTIONS("goal", "fewest")};
    call_result result = run_job(request);
    expect(result, fewest < 0 ? PUZZLED_UNSOLVABLE : PUZZLED_OK, "");
    pb_answer *answer =
        puzzled__lightsoff__v1__answer__unpack(NULL, result.size, (const uint8_t *)result.data);
    pb_solution *found = answer->solutions[0];
    cr_assert_eq(found->impossible, fewest < 0);
    cr_assert_eq(check_typed(request, answer), PUZZLED_OK);

    if (found->impossible) {
        cr_assert_eq(found->n_proof, (size_t)(start->rows * start->columns));
        cr_assert(game_is_proven_lost(start, found->proof));
        found->proof[rng_below(random, found->n_proof)] = rng_below(random, start->states);
        cr_assert_eq(check_typed(request, answer) == PUZZLED_OK,
                     game_is_proven_lost(start, found->proof));
    } else {
        game played = *start;
        for (size_t i = 0; i < found->n_presses; i++)
            cr_assert(game_press(&played, found->presses[i]->row, found->presses[i]->column));
        cr_assert(game_is_won(&played) && found->optimal);
        cr_assert(found->n_presses == (size_t)fewest && found->steps == (size_t)fewest);
    }
    protobuf_c_message_free_unpacked(&answer->base, NULL);
}

Test(variants, every_mix_agrees_with_brute_force_in_text_and_in_proto)
{
    static const int sizes[][2] = {{2, 12}, {3, 7}, {4, 6}, {6, 4}, {10, 3}};
    rng random = {4};
    for (EACH(size, sizes)) {
        int unsolvable = 0;
        for (int trial = 0; trial < 200; trial++) {
            game start = game_variant(&random, (*size)[0], (*size)[1]);
            int wins, fewest = game_fewest(&start, &wins);
            try_as_text(&start, fewest, wins);
            try_as_proto(&start, fewest, &random);
            unsolvable += fewest < 0;
        }
        cr_assert(unsolvable > 20 && unsolvable < 180);
    }
}

Test(variants, plain_boards_have_proofs_across_word_boundaries)
{
    rng random = {5};
    for (int columns = 5; columns <= 137; columns += 12) {
        for (int target = 0; target < 2; target++) {
            game start = game_classic(&random, 5, columns);
            start.target = target;
            for (int i = 0; i < 5 * columns; i++)
                start.cells[i] ^= target ^ (i == 0);
            try_as_proto(&start, -1, &random);
        }
    }
}

Test(variants, the_named_presses_are_their_masks)
{
    cr_assert_str_eq(SOLVE("101/010/101", OPTIONS("press", "diagonal")).data, "000\n010\n000\n");
    cr_assert_str_eq(SOLVE("111/111/111", OPTIONS("press", "square")).data, "000\n010\n000\n");
}

Test(variants, on_is_the_highest_state)
{
    cr_assert_str_eq(SOLVE("0", OPTIONS("states", "4", "target", "on")).data, "3\n");
}

Test(variants, they_apply_to_codechef_and_pbm_too)
{
    cr_assert_str_eq(SOLVE("2\n1\n1\n2\n#2\n22\n", OPTIONS("states", "3", "hole", "#")).data,
                     "2\n1 1\n1 1\n1\n2 2\n");
    cr_assert_str_eq(SOLVE("P1 4 1 1101", OPTIONS("wrap", "true")).data, "P4\n4 1\n\x80");
}

Test(variants, the_target_and_a_spelled_out_cross_work_at_any_size)
{
    const char *const options[] = {"size", "200", "target", "on", "press", "010/111/010", NULL};
    char *puzzle = keep(GENERATE(.options = options));
    char *answer = keep(SOLVE(puzzle, .options = options));
    expect(CHECK(puzzle, .answer = answer, .options = options), PUZZLED_OK, "");
    expect(CHECK(puzzle, .answer = answer), PUZZLED_WRONG_ANSWER, "row 1, column 1 on");
    free(puzzle);
    free(answer);
}

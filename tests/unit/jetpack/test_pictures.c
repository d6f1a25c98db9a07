#include <criterion/criterion.h>
#include <string.h>

#include "oracle.h"

#define SKY "│          │\n"

Test(pictures, art_shows_the_way_out_of_each_cell)
{
    const char *field = ".....\n.....\n.....\n.....\n.....\n.....\n.....\n...X.\n.X...\n..X..\n";
    cr_assert_str_eq(RUN(.puzzle = field, .output_format = "art").data,
                     "┌──────────┐\n" SKY SKY SKY SKY SKY SKY SKY "│      ▒▒  │\n"
                     "│  ▒▒↘     │\n"
                     "│→ ⇗ ▒▒→ ● │\n"
                     "└──────────┘\n"
                     " 1       5\n"
                     "1 operation   ⇗ jetpack on   ↘ off\n");
}

Test(pictures, show_where_an_impossible_field_ends)
{
    call_result result = RUN(.puzzle = NINE("..X.\n") "..X.\n", .output_format = "art");
    cr_assert_eq(result.outcome, PUZZLED_UNSOLVABLE);
    cr_assert(strstr(result.data, "│    ██  │\n│  · ██  │\n│· · ██  │\n"), "%s", result.data);
    result = RUN(.puzzle = NINE("..\n") ".#\n", .output_format = "svg");
    cr_assert(strstr(result.data, "No flight reaches column 2 with the jetpack off"));
}

Test(pictures, are_refused_with_advice_past_their_limit)
{
    const char *formats[] = {"art", "svg"};
    for (int i = 0; i < 2; i++) {
        call widest = {CALL_GENERATE, .output_format = formats[i],
                       .options = OPTIONS("columns", "2000")};
        cr_assert_eq(call_plugin(puzzled_plugin_entry(), &widest).outcome, PUZZLED_OK);
        widest.options = OPTIONS("columns", "2001");
        call_result result = call_plugin(puzzled_plugin_entry(), &widest);
        cr_assert_eq(result.outcome, PUZZLED_TOO_LARGE);
        cr_assert(strstr(result.message, "--to coci"));
    }
}

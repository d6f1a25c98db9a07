#include <criterion/criterion.h>
#include <string.h>

#include "common/rng.h"
#include "common/table.h"
#include "common/title.h"
#include "common/try.h"
#include "common/utf8.h"
#include "common/writer.h"
#include "probe.h"

typedef struct {
    const char *input;
    const char *expected; /* the output, or else the message */
} sample;

static void expect_all(puzzled_outcome (*reader)(const puzzled_job *), const sample *samples)
{
    for (; samples->input; samples++) {
        call_result result = probe(reader, (call){.puzzle = samples->input});
        const char *found = result.outcome == PUZZLED_OK ? result.data : result.message;
        cr_expect_str_eq(found, samples->expected, "%s gave %s", samples->input, found);
    }
}

static puzzled_outcome list_cells(const table *rows, text_line line)
{
    const puzzled_job *job = rows->source.job;
    cutter cells;
    row_open(&cells, line, &rows->style);
    for (row_cell next; row_next(&cells, &next);) {
        if (cell_is_empty(&next)) {
            job->host->print(job, "_");
            continue;
        }
        if (next.symbol == '?' || next.symbol < ' ' || next.surplus)
            return text_expected(&rows->source, next.surplus ? next.surplus : next.start,
                                 "a digit");
        uint8_t bytes[UTF8_MAX_SIZE];
        int size = u8_uctomb(bytes, next.symbol, sizeof bytes);
        job->host->print(job, "%.*s", size < 0 ? 1 : size, size < 0 ? "~" : (char *)bytes);
    }
    job->host->print(job, "/");
    return PUZZLED_OK;
}

/* Writes each row's cells and a '/', with '_' for an empty one. Only '?' is no cell. */
static puzzled_outcome list_rows(const puzzled_job *job)
{
    const alphabet symbols = {.fixed = U"01?■□⬜⬛"};
    text source;
    titles skipped;
    table rows;
    TRY(text_open(&source, job, PUZZLED_IN_PUZZLE));
    TRY(titles_skip(&skipped, &source, &symbols, NULL, NULL));
    titles_warn(&skipped);
    table_open(&rows, &source, &symbols, NULL);
    rows.least_size = 1;
    for (bool found;;) {
        text_line line;
        TRY(table_next(&rows, &line, &found));
        if (!found)
            return text_expect_end(&rows.source, "the end");
        TRY(list_cells(&rows, line));
    }
}

Test(text, lines_lose_their_endings_and_the_blanks_around_them)
{
    expect_all(list_rows, (const sample[]){{"", ""},
                                           {"01\n10", "01/10/"},
                                           {"\xEF\xBB\xBF 01\t\r\n10\r\n", "01/10/"},
                                           {"01\n \r\n\n10\n\n", "01/_/_/10/_/"},
                                           {"Input:\r01\r11 \r\r10", "01/11/_/10/"},
                                           {NULL}});
}

Test(text, one_kind_of_separator_parts_a_row_and_no_empty_cell_is_dropped)
{
    expect_all(list_rows,
               (const sample[]){{"0 1  0\n0,1, 0\n0 ;1;0\n■ □", "010/010/010/■□/"},
                                {"0,1 0", "line 1, column 4: found a space, expected a digit"},
                                {"0;10", "line 1, column 4: found '0', expected a digit"},
                                {"0,,1", "0_1/"},
                                {"0,1,\r\n,,", "01_/___/"},
                                {"1\t\t\n\t1\t\n", "1__/_1_/"},
                                {"| 1 |  |\n|  |  |", "1_/__/"},
                                {NULL}});
}

Test(text, every_cell_of_a_row_may_be_quoted)
{
    expect_all(
        list_rows,
        (const sample[]){{"\"0\",\"1\"\r\n\"1\"; \"0\"\n\"■\"\t\"□\"\n\"011\"", "01/10/■□/011/"},
                         {"\"0\",\"?\"", "line 1, column 6: found '?', expected a digit"},
                         {"\"0\",\"\",\"1\"", "0_1/"},
                         {"\"0,1\"", "01/"},
                         {"\"0\",\"1,0\"", "line 1, column 7: found ',', expected a digit"},
                         {NULL}});
}

Test(text, a_symbol_is_what_a_person_sees_as_one_character)
{
    expect_all(list_rows,
               (const sample[]){{"⬜️⬛⬜\n⬛️ ⬜ ⬛", "⬜⬛⬜/⬛⬜⬛/"},
                                {"👍🏽👩‍🚀1️⃣\n🇩🇪🇫🇷0", "~~~/~~0/"},
                                {NULL}});
}

Test(text, rows_may_be_divided_listed_or_in_a_table)
{
    expect_all(
        list_rows,
        (const sample[]){{"\"01/10\"", "01/10/"},
                         {"0 1 | 1 0 |", "01/10/"},
                         {"0|1\n1|0", "01/10/"},
                         {"| A | B |\n|:-:|:-:|\n| 0 | 1 |", "01/"},
                         {"[0, 1]\n[1, 0]", "01/10/"},
                         {"[0,\n 1,\n 1]", "011/"},
                         {"[0 1\n 1 0]", "01/10/"},
                         {"int b[2][2] = {{0, 1,}, {1, 0,},};", "01/10/"},
                         {"Out[3]: np.array([(0., 1.),\n ('1', false)], dtype=int)", "01/10/"},
                         {"```01\n10```", "01/10/"},
                         {"[(np.int64(0), np.True_), (np.float64(1.0), np.str_('0'))]", "01/10/"},
                         {"[[0, 1.5]]", "line 1, column 7: found '.', expected a digit"},
                         {NULL}});
}

/* Cuts a row of cells that are `off` or `lit`, and the same row with each of its bytes damaged. */
static void expect_repeats(const char *off, const char *lit, rng *random)
{
    enum { CELLS = 140 };
    char chars[CELLS * 12] = {0}, values[CELLS], wanted[CELLS], *ends[CELLS], *at = chars;
    for (int i = 0; i < CELLS; i++) {
        wanted[i] = (char)(*lit && (!*off || rng_chance(random, 0.5)));
        ends[i] = at = stpcpy(at, wanted[i] ? lit : off);
    }
    char copies[2][20] = {0};
    text_line spellings[2] = {0};
    for (int value = 0; value < 2; value++) {
        char *end = stpcpy(copies[value], value ? lit : off);
        spellings[value] = *copies[value] ? (text_line){copies[value], end} : spellings[value];
    }
    for (size_t whole = 0, i = 0; chars[i]; i++) {
        whole += ends[whole] == chars + i;
        chars[i] ^= 0x40;
        cutter cells = {.at = chars, .end = at + 100};
        size_t count = row_take_repeats(&cells, spellings, CELLS, values);
        cr_assert(count == whole - (whole > 0) && cells.at == (count ? ends[count - 1] : chars),
                  "%s %s: %zu cells before byte %zu", off, lit, count, i);
        cr_assert(memcmp(values, wanted, count) == 0);
        chars[i] ^= 0x40;
    }
}

Test(text, repeats_are_taken_up_to_the_last_cell_before_any_other_byte)
{
    static const char *const pairs[][2] = {{".", "x"},
                                           {"0,", "1,"},
                                           {" 0,", " 1,"},
                                           {"\"0\";", "\"1\";"},
                                           {"False,", "True,"},
                                           {",", "x,"},
                                           {"ᴀ", "é "},
                                           {"ж", "з"},
                                           {"é", "ж"},
                                           {"⬛", "⬜"},
                                           {"0.0000e+00 ", "1.0000e+00 "},
                                           {"", "1,"},
                                           {"0", ""}};
    rng random = {3};
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++)
        expect_repeats(pairs[i][0], pairs[i][1], &random);
}

Test(text, a_carriage_return_alone_ends_lines_only_where_no_line_feed_does)
{
    expect_all(list_rows,
               (const sample[]){{"00\r\r0?\r", "line 3, column 2: found '?', expected a digit"},
                                {"0,1\n0,1\r0,1\n",
                                 "line 2, column 4: found a carriage return alone, expected "
                                 "LF or CRLF, as elsewhere in the text"},
                                {NULL}});
}

Test(text, columns_count_characters_but_not_the_bom)
{
    expect_all(
        list_rows,
        (const sample[]){{"\xEF\xBB\xBF■□?", "line 1, column 3: found '?', expected a digit"},
                         {"00\r\n\r\n ■, □, ?", "line 3, column 8: found '?', expected a digit"},
                         {NULL}});
}

Test(text, a_title_holds_more_than_symbols_or_numbers_and_has_a_row_below_it)
{
    expect_all(list_rows, (const sample[]){{"Input:\n01", "01/"},
                                           {"Größe\n输入样例\n01", "01/"},
                                           {"---\n#1\n01", "01/"},
                                           {"■□\n01", "■□/01/"},
                                           {"27\n01", "27/01/"},
                                           {"01\nabc\n01", "01/abc/01/"},
                                           {"abc\ndef\n", "abc/def/"},
                                           {"A,B\n0,1", "01/"},
                                           {"A =\n\n 0 1", "_/01/"},
                                           {NULL}});
    call_result result = probe(list_rows, (call){.puzzle = "Input:\n01"});
    cr_assert_str_eq(result.first_warning, "skipped the title \"Input:\" above the puzzle");
}

Test(text, a_title_cannot_hide_a_row)
{
    cr_assert_eq(probe(list_rows, (call){.puzzle = "Input\r01\n10"}).column, 6);
}

Test(text, other_encodings_are_refused_by_name)
{
    static const char others[][7] = {"\xFF\xFE\x30\0\n\0", "\xFE\xFF\0\x30\0\n", "0\0\n\0\n\0",
                                     "\0\x30\0\n\0\n",     "0\0\0\0\n\0",        "Gr\xF6n\n1"};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
        call_result result =
            probe(list_rows, (call){.puzzle = others[i], .puzzle_size = sizeof *others - 1});
        cr_assert_eq(result.outcome, PUZZLED_INVALID_INPUT, "case %zu", i);
        cr_assert(strstr(result.message, "save the file as UTF-8"), "%s", result.message);
    }
}

static puzzled_outcome read_pair(const puzzled_job *job)
{
    text source;
    text_line line;
    uint64_t numbers[2];
    TRY(text_open(&source, job, PUZZLED_IN_PUZZLE));
    text_next_line(&source, &line);
    TRY(text_numbers(&source, line, numbers, 2, "a pair"));
    writer out = {job};
    writer_number(&out, numbers[0], ' ');
    writer_number(&out, numbers[1], '.');
    writer_flush(&out);
    return text_expect_end(&source, "the end");
}

Test(text, numbers_are_whole_and_never_wrap_around)
{
    expect_all(read_pair,
               (const sample[]){
                   {"007, 18446744073709551614", "7 18446744073709551614."},
                   {"18446744073709551616;99999999999999999999999",
                    "18446744073709551615 18446744073709551615."},
                   {"1\n2", "line 1, column 2: found the end of the line, expected a pair"},
                   {"1.5 2", "line 1, column 2: found '.', expected a pair"},
                   {"1\xC2\xA0"
                    "2",
                    "1 2."},
                   {"1 2 3", "line 1, column 5: found '3', expected only a pair on this line"},
                   {"1 2\n\n é", "line 3, column 2: found 'é' (U+00E9), expected the end"},
                   {NULL}});
}

static puzzled_outcome try_a_reading(const puzzled_job *job)
{
    text source;
    TRY(text_open(&source, job, PUZZLED_IN_PUZZLE));
    source.quiet = true;
    TRY(titles_skip(&(titles){0}, &source, &(alphabet){.fixed = U"01"}, NULL, NULL));
    return text_expect_end(&source, "the end");
}

Test(text, a_quiet_reading_leaves_no_trace)
{
    call_result result = probe(try_a_reading, (call){.puzzle = "Input:\n1"});
    cr_assert_eq(result.outcome, PUZZLED_INVALID_INPUT);
    cr_assert_eq(result.line, 0);
    cr_assert_eq(result.warning_count, 0);
}

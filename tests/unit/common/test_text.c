#include <criterion/criterion.h>

#include "common/text.h"
#include "common/try.h"
#include "common/writer.h"
#include "probe.h"

#define PADDING_ADVICE "; remove the empty cells, or put the size on a line above the rows"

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

/* Writes each row's cells and a '/', with a '_' for the blank lines before it. */
static puzzled_outcome list_rows(const puzzled_job *job)
{
    text source;
    TRY(text_open(&source, job, PUZZLED_IN_PUZZLE));
    TRY(text_skip_titles(&source));
    for (text_line line; text_next_line(&source, &line);) {
        char cells[100];
        size_t size = text_line_size(line);
        memcpy(cells, line.start, size);
        if (text_is_separated(line))
            TRY(text_join_cells(&source, line, cells, &size));
        const char *wrong = memchr(cells, '?', size);
        if (wrong)
            return text_expected(&source, text_cell_place(line, (size_t)(wrong - cells)),
                                 "a digit");
        job->host->print(job, "%s%.*s/", line.after_blank ? "_" : "", (int)size, cells);
    }
    return PUZZLED_OK;
}

Test(text, lines_lose_their_endings_and_the_blanks_around_them)
{
    expect_all(list_rows, (const sample[]){{"", ""},
                                           {"01\n10", "01/10/"},
                                           {"\xEF\xBB\xBF 01\t\r\n10\r\n", "01/10/"},
                                           {"01\n \r\n\n10\n\n", "01/_10/"},
                                           {"Input:\r01\r11 \r\r10", "01/11/_10/"},
                                           {NULL}});
}

Test(text, one_kind_of_separator_parts_all_the_cells_of_a_row)
{
    expect_all(
        list_rows,
        (const sample[]){
            {"0 1\t 0\n0,1, 0\n0 ;1;0\n■ □", "010/010/010/■□/"},
            {"0,1 0",
             "line 1, column 4: found a space, expected a comma, as after the row's first cell"},
            {"0 1 ,0",
             "line 1, column 5: found ',', expected a blank, as after the row's first cell"},
            {"0;10",
             "line 1, column 4: found '0', expected a semicolon, as after the row's first cell"},
            {"0,,1", "line 1, column 3: found ',', expected a cell"},
            {"0,1,\r\n",
             "line 1, column 5: found the end of the line, expected a cell" PADDING_ADVICE},
            {NULL}});
}

Test(text, every_cell_of_a_row_may_be_quoted)
{
    expect_all(
        list_rows,
        (const sample[]){
            {"\"0\",\"1\"\r\n\"1\"; \"0\"\n\"■\"\t\"□\"\n\"011\"", "01/10/■□/011/"},
            {"\"0\",\"?\"", "line 1, column 6: found '?', expected a digit"},
            {"\"0\",\"\",\"1\"", "line 1, column 6: found '\"', expected a cell"},
            {"\"0\",\"1\",\"\"", "line 1, column 10: found '\"', expected a cell" PADDING_ADVICE},
            {"\"0\",\"1,0\"", "line 1, column 7: found ',', expected a comma between quotes, as "
                              "after the row's first cell"},
            {"\"0,1\",\"0\"",
             "line 1, column 5: found '\"', expected a comma, as after the row's first cell"},
            {NULL}});
}

Test(text, a_carriage_return_alone_ends_lines_only_where_no_line_feed_does)
{
    expect_all(list_rows,
               (const sample[]){
                   {"00\r\r0?\r", "line 3, column 2: found '?', expected a digit"},
                   {"0,\r0,1",
                    "line 1, column 3: found the end of the line, expected a cell" PADDING_ADVICE},
                   {"0,1\n0,1\r0,1\n", "line 2, column 4: found a carriage return alone, expected "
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

Test(text, a_title_has_three_different_letters_and_something_below_it)
{
    expect_all(list_rows, (const sample[]){{"Input:\n01", "01/"},
                                           {"Größe\n输入样例\n01", "01/"},
                                           {"xXoO\n01", "xXoO/01/"},
                                           {"■□●\n01", "■□●/01/"},
                                           {"01\nabc\n01", "01/abc/01/"},
                                           {"abc\n", "abc/"},
                                           {NULL}});
    call_result result = probe(list_rows, (call){.puzzle = "Input:\n01"});
    cr_assert_str_eq(result.first_warning, "skipped the title \"Input:\" above the puzzle");
}

Test(text, a_title_cannot_hide_a_row)
{
    cr_assert_eq(probe(list_rows, (call){.puzzle = "Input:\r01\n10"}).column, 7);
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
                    "line 1, column 2: found U+00A0, expected a pair"},
                   {"1 2 3", "line 1, column 5: found '3', expected only a pair on this line"},
                   {"1 2\n\n é", "line 3, column 2: found 'é' (U+00E9), expected the end"},
                   {NULL}});
}

static puzzled_outcome try_a_reading(const puzzled_job *job)
{
    text source;
    TRY(text_open(&source, job, PUZZLED_IN_PUZZLE));
    source.quiet = true;
    TRY(text_skip_titles(&source));
    return text_expect_end(&source, "the end");
}

Test(text, a_quiet_reading_leaves_no_trace)
{
    call_result result = probe(try_a_reading, (call){.puzzle = "Input:\n1"});
    cr_assert_eq(result.outcome, PUZZLED_INVALID_INPUT);
    cr_assert_eq(result.line, 0);
    cr_assert_eq(result.warning_count, 0);
}

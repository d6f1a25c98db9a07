#include <criterion/criterion.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/rng.h"
#include "common/svg.h"
#include "probe.h"

static bool prints_as_printf(uint64_t number)
{
    char found[NUMBER_ROOM + 1], expected[NUMBER_ROOM + 1];
    *put_number(found, number) = '\0';
    snprintf(expected, sizeof expected, "%" PRIu64, number);
    return strcmp(found, expected) == 0;
}

Test(writer, numbers_read_as_printf_writes_them)
{
    /* This covers every value of each group of four digits. */
    for (uint64_t group = 0; group <= 10000; group++)
        cr_assert(prints_as_printf(group) && prints_as_printf(group * 10000) &&
                  prints_as_printf(group * 10000 + 9999));
    rng random = {1};
    for (int round = 0; round < 6400; round++)
        cr_assert(prints_as_printf(rng_next(&random) >> round % 64));
    cr_assert(prints_as_printf(UINT64_MAX));
}

enum { PIECES = 3000, LONG_PIECE = 10000 };

static puzzled_outcome write_pieces(const puzzled_job *job)
{
    writer out = {job};
    for (int i = 0; i < PIECES; i++) {
        writer_number(&out, (uint64_t)i, ' ');
        writer_print(&out, "%*d", i == PIECES / 2 ? LONG_PIECE : 1, -i);
        writer_text(&out, "\n");
    }
    writer_flush(&out);
    return PUZZLED_OK;
}

Test(writer, nothing_is_lost_between_chunks)
{
    char *at = (char *)probe(write_pieces, (call){0}).data;
    for (int i = 0; i < PIECES; i++) {
        cr_assert_eq(strtol(at, &at, 10), i);
        cr_assert_eq(strtol(at, &at, 10), -i);
    }
    cr_assert_str_eq(at, "\n");
}

static puzzled_outcome draw_caption(const puzzled_job *job)
{
    writer out = {job};
    svg_begin(&out, 10, 10, job->puzzle);
    svg_text(&out, 0, 0, 10, "start", SVG_INK, "%s", job->puzzle);
    svg_end(&out);
    return PUZZLED_OK;
}

Test(svg, text_stays_text)
{
    const char *picture = probe(draw_caption, (call){.puzzle = "<b>&\x01é"}).data;
    cr_assert(strstr(picture, "<title>&#60;b&#62;&#38;é</title>"));
    cr_assert(strstr(picture, ">&#60;b&#62;&#38;é</text>"));
}

Test(rng, gives_the_published_numbers_of_splitmix64)
{
    rng random = {0};
    cr_assert_eq(rng_next(&random), 0xE220A8397B1DCDAF);
    cr_assert_eq(rng_next(&random), 0x6E789E6AA1B965F4);
}

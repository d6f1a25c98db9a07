#include "format.h"

#include "common/formats.h"

enum {
    TEXT = PUZZLED_FORMAT_READ | PUZZLED_FORMAT_WRITE,
    BINARY = TEXT | PUZZLED_FORMAT_BINARY,
    PICTURE = PUZZLED_FORMAT_WRITE,
};

const puzzled_format format_list[] = {
    [FORMAT_CODECHEF] = {"codechef", TEXT,
                         "a count of boards, then for each its size n and n rows; "
                         "an answer is a count of presses, then `row column` for each"},
    [FORMAT_GRID] = {"grid", TEXT,
                     "one board as rows, as 010/111/010 or as nested arrays; "
                     "an answer is rows with 1 for a press"},
    [FORMAT_PBM] = {"pbm", BINARY, "a netpbm bitmap, P1 or P4; an answer is P4 with 1 for a press"},
    [FORMAT_FLIP] = {"flip", TEXT,
                     "a game ID or a saved game of Simon Tatham's Flip; an answer is as in grid"},
    [FORMAT_PROTO] = {"proto", BINARY, "Puzzle and Answer of the package puzzled.lightsoff.v1"},
    [FORMAT_ART] = {"art", PICTURE, "the presses on the board, for a terminal"},
    [FORMAT_SVG] = {"svg", PICTURE, "the presses on the board, as a picture"},
    [FORMAT_JSON] =
        {"json", TEXT,
         "{\"board\": [1, 1, 0], \"buttons\": [[1, 2], [3]]}, with any wiring; an answer "
         "is {\"presses\": [1, 0]}, or for check {\"taps\": [[row, column], ...]}"},
    [FORMAT_LIST] = {"list", TEXT, "for answers only: a line `row column` for each press"},
    [FORMAT_NONE] = {NULL},
};

format format_named(const char *name, format otherwise)
{
    return formats_find(format_list, name, otherwise);
}

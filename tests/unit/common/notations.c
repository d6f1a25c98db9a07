#include "notations.h"

#include <string.h>

#define ONE "1.000000000000000000e+00"
#define ZERO "0.000000000000000000e+00"
#define NO_BREAK "\xC2\xA0"

const notation_form notation_forms[] = {
    {"", "", "", "", "\n", "\n", "0", "1"},
    {"\xEF\xBB\xBF", " ", "", "\t", "\r\n", "", ".", "x"},
    {"", "", " ", "", "\r", "\r", "0", "1"},
    {"", "", ",", "", "\r\n", "\r\n", "0", "1"},
    {"", "", ";", "", "\n", "\n", ".", "X"},
    {"", "", "\t", "", "\n", "\n", "0", "1"},
    {"", "\"", "\",\"", "\"", "\n", "\n", "0", "1"},
    {"", "", ",", "", "\n", "\n", "FALSE", "TRUE"},
    {"", "", ",", ",", "\n", "\n,,\n", "0", "1", .warns = true},
    {"Level one,,,\n,,,\n", ",", ",", ",,", "\n", "\n", "0", "1", .warns = true},
    {"Level 7\n", "", "", "", "\n", "\n", "0", "1", .warns = true},
    {"Input: ", "", "", "", "\n", "\n", "0", "1", .needs_rows = true},
    {"Input: ", "", " ", "", "\n", "\n", ".", "x", .needs_rows = true},
    {"", "", "", "", "/", "/", "0", "1"},
    {"", "", "", "", "|", "|\n", ".", "x"},
    {"[", "[", ",", "]", ",", "]", "0", "1"},
    {"[", "[", ",", "]", ",", ",]", "0", "1"},
    {"array([", "[", ", ", "]", ",\n       ", "], dtype=uint8)\n", "0", "1"},
    {"[", "[", " ", "]", "\n ", "]\n", "0.", "1."},
    {"", "", " ", "", "\n", "\n", ZERO, ONE},
    {"[", "[", ", ", "]", ", ", "]", "False", "True"},
    {"[", "[", " ", "]", "\n ", "]", "False", " True"},
    {"[", "\"", "", "\"", ", ", "]", "0", "1"},
    {"[", "[", ", ", "]", ", ", "]", "'.'", "'x'"},
    {"", "[", ", ", "]", "\n", "\n", "0", "1"},
    {"const board = [\n", "  [", ",", "]", ",\n", "\n];\n", "0", "1"},
    {"[", "", " ", "", "; ", "]", "0", "1"},
    {"A =\n\n", "   ", "   ", "", "\n", "\n\n", "0", "1"},
    {"{", "{", ",", "}", ",", "}", "0", "1"},
    {"```text\n", "", "", "", "\n", "\n```\n", "0", "1"},
    {"```\n", "", " ", "", "\n", "\n```", ".", "x"},
    {"|  |  |\n|---|---|\n", "| ", " | ", " |", "\n", "\n", "0", "1"},
    {"", NO_BREAK, NO_BREAK, NO_BREAK, "\n", "\n", "0", "1"},
    {"", "", "", "", "\n", "\n", "⬛", "🟨", "🟨"},
    {"", "", " ", "", "\n", "\n", "◻️", "◼️", "◼"},
    {"", "", "", "", "\n", "\n", "👎🏽", "👍🏽", "👍🏽"},
    {"{\"board\": [", "[", ", ", "]", ",\n", "]}\n", "0", "1"},
    {"{\"board\": [", "\"", "", "\"", ", ", "]}", ".", "x"},
    {NULL},
};

printed_grid notation_spell(const notation_form *form, int rows, int columns, const int *lights)
{
    printed_grid grid = {rows, columns};
    for (int cell = 0; cell < rows * columns; cell++)
        grid.cells[cell / columns][cell % columns] = lights[cell] ? form->lit : form->off;
    return grid;
}

void notation_damage(printed_grid *grid, int row, rng *random)
{
    static const char *const words[] = {"#REF!", "#DIV/0!", "#N/A", "NaN",  "null",     "error",
                                        "?",     "7",       "",     "oops", "see note", "é"};
    enum { FAULTS = 6 }; /* the first words are what a program writes in any number of cells */
    const char **cells = grid->cells[row];
    int column = (int)rng_below(random, (uint32_t)grid->columns);
    switch (rng_below(random, 6)) {
    case 0:
        cells[column] = NULL;
        break;
    case 1:
        cells[grid->columns] = cells[column];
        break;
    case 2:
        cells[grid->columns] = " # a comment";
        break;
    case 3:
        for (const char *fault = words[rng_below(random, FAULTS)]; column < grid->columns; column++)
            cells[column] = fault;
        break;
    default:
        cells[column] = words[rng_below(random, sizeof words / sizeof *words)];
    }
}

const char *notation_print(const notation_form *form, const printed_grid *grid)
{
    static char text[64 * PRINT_MAX_SIDE * PRINT_MAX_SIDE];
    char *at = stpcpy(text, form->open);
    for (int row = 0; row < grid->rows; row++) {
        at = stpcpy(stpcpy(at, row ? form->row_gap : ""), form->row_open);
        const char *gap = "";
        for (int column = 0; column <= grid->columns; column++) {
            if (!grid->cells[row][column])
                continue;
            at = stpcpy(stpcpy(at, gap), grid->cells[row][column]);
            gap = form->gap;
        }
        at = stpcpy(at, form->row_close);
    }
    stpcpy(at, form->close);
    return text;
}

#include "jetpack/format.h"

#include "common/formats.h"
#include "common/option.h"
#include "common/try.h"

enum { READ_WRITE = PUZZLED_FORMAT_READ | PUZZLED_FORMAT_WRITE };

const puzzled_format format_list[] = {
    [FORMAT_COCI] = {"coci", READ_WRITE,
                     "obstacles are X; an operation \"t x\" is on for x seconds from second t"},
    [FORMAT_TOGGLE] = {"toggle", READ_WRITE,
                       "obstacles are #; an operation \"a b\" is on at move a and off at move b"},
    [FORMAT_PROTO] = {"proto", READ_WRITE | PUZZLED_FORMAT_BINARY,
                      "Puzzle and Answer of puzzled.jetpack.v1"},
    [FORMAT_ART] = {"art", PUZZLED_FORMAT_WRITE, "the flight, drawn for a terminal"},
    [FORMAT_SVG] = {"svg", PUZZLED_FORMAT_WRITE, "the flight, drawn as SVG"},
    [FORMAT_JSON] = {"json", READ_WRITE,
                     "{\"board\": [10 rows]}; an answer is {\"operations\": [{\"start\": t, "
                     "\"duration\": x}]}, as in coci"},
    [FORMAT_UNKNOWN] = {NULL},
};

format_id format_named(const char *name, format_id otherwise)
{
    return formats_find(format_list, name, otherwise);
}

puzzled_outcome format_finish(const puzzled_job *job, format_id puzzle, format_id answer,
                              finish *value)
{
    static const char *const names[] = {[FINISH_ANY] = "any", [FINISH_OFF] = "off", NULL};
    int choice = puzzle == FORMAT_TOGGLE || answer == FORMAT_TOGGLE ? FINISH_OFF : FINISH_ANY;
    TRY(option_choice(job, "finish", names, &choice));
    *value = (finish)choice;
    return PUZZLED_OK;
}

puzzled_outcome format_start(const puzzled_job *job, player *start)
{
    uint64_t row = FIELD_ROWS, column = 1;
    bool is_on = false;
    TRY(option_integer(job, "start_row", 1, FIELD_ROWS, &row));
    TRY(option_integer(job, "start_column", 1, FIELD_MAX_COLUMNS, &column));
    TRY(option_boolean(job, "start_on", &is_on));
    *start = (player){column - 1, FIELD_ROWS - (int)row, is_on};
    return PUZZLED_OK;
}

const char *format_merge_start(player *start, uint64_t row, uint64_t column, bool is_on)
{
    player own = {column ? column - 1 : start->column, row ? FIELD_ROWS - (int)row : start->height,
                  is_on || start->is_on};
    if (start->height && start->height != own.height)
        return "start_row";
    if (start->column && start->column != own.column)
        return "start_column";
    *start = own;
    return NULL;
}

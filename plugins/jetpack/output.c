#include "jetpack/output.h"

#include <stdlib.h>

#include "common/json_input.h"
#include "common/message.h"
#include "common/writer.h"
#include "jetpack.pb-c.h"
#include "jetpack/picture.h"

typedef Puzzled__Jetpack__V1__Operation proto_operation;

static bool is_picture(format_id format)
{
    return format == FORMAT_ART || format == FORMAT_SVG;
}

puzzled_outcome output_begin(const puzzled_job *job, format_id format, size_t columns)
{
    if (is_picture(format) && columns > PICTURE_MAX_COLUMNS)
        return job->host->fail(job, PUZZLED_TOO_LARGE,
                               "a field of %zu columns is too wide to draw (the limit is %d); "
                               "draw a part of it, or ask for --to coci, toggle or proto",
                               columns, PICTURE_MAX_COLUMNS);
    job->host->set_format(job, format_list[format].name);
    return PUZZLED_OK;
}

static void draw(const puzzled_job *job, format_id format, const field *course, const flight *route)
{
    picture scene;
    picture_compose(&scene, course, route);
    writer out = {job};
    (format == FORMAT_ART ? picture_draw_art : picture_draw_svg)(&scene, &out);
    writer_flush(&out);
}

static void write_row(writer *out, const field *course, int height, char obstacle)
{
    const char symbols[] = {obstacle, '.'};
    char *row = writer_room(out, course->columns);
    for (size_t column = 0; column < course->columns; column++)
        row[column] = symbols[course->open[column] >> height & 1];
    out->at += course->columns;
}

static void write_field_text(const puzzled_job *job, const field *course, char obstacle)
{
    writer out = {job};
    writer_number(&out, course->columns, '\n');
    for (int height = FIELD_CEILING; height >= 0; height--) {
        write_row(&out, course, height, obstacle);
        writer_char(&out, '\n');
    }
    writer_flush(&out);
}

static void write_field_json(const puzzled_job *job, const field *course)
{
    writer out = {job};
    writer_text(&out, "{\"board\": [\n");
    for (int height = FIELD_CEILING; height >= 0; height--) {
        writer_text(&out, "  \"");
        write_row(&out, course, height, 'X');
        writer_text(&out, height ? "\",\n" : "\"\n]");
    }
    if (course->start.height)
        writer_print(&out, ", \"start_row\": %d", FIELD_ROWS - course->start.height);
    writer_text(&out, "}\n");
    writer_flush(&out);
}

static puzzled_outcome write_field_proto(const puzzled_job *job, const field *course)
{
    Puzzled__Jetpack__V1__Puzzle puzzle = PUZZLED__JETPACK__V1__PUZZLE__INIT;
    puzzle.start_row = course->start.height ? (uint32_t)(FIELD_ROWS - course->start.height) : 0;
    puzzle.n_columns = course->columns;
    puzzle.columns = malloc(course->columns * sizeof *puzzle.columns);
    if (!puzzle.columns)
        return PUZZLED_OUT_OF_MEMORY;
    for (size_t column = 0; column < course->columns; column++)
        puzzle.columns[column] = course->open[column] ^ FIELD_ALL_ROWS;
    message_write(job, &puzzle.base);
    free(puzzle.columns);
    return PUZZLED_OK;
}

puzzled_outcome output_field(const puzzled_job *job, format_id format, const field *course)
{
    if (format == FORMAT_PROTO)
        return write_field_proto(job, course);
    if (is_picture(format))
        draw(job, format, course, NULL);
    else if (format == FORMAT_JSON)
        write_field_json(job, course);
    else
        write_field_text(job, course, format == FORMAT_COCI ? 'X' : '#');
    return PUZZLED_OK;
}

/* Most operations are short. It writes two bytes, with no branch on their number. */
static char *put_duration(char *at, uint32_t moves)
{
    if (moves >= 100)
        return put_number(at, moves);
    *at = (char)('0' + moves / 10);
    at += moves >= 10;
    *at = (char)('0' + moves % 10);
    return at + 1;
}

static void write_flight_text(const puzzled_job *job, format_id dialect, const flight *route)
{
    enum { PART = 128, LINE_SIZE = 2 * sizeof "5000000" };
    writer out = {job};
    if (route->exists)
        writer_number(&out, route->operations, '\n');
    else
        writer_text(&out, "IMPOSSIBLE\n");
    const uint32_t *next = route->switches;
    for (size_t left = route->operations, count; left > 0; left -= count) {
        count = left < PART ? left : PART;
        char *at = writer_room(&out, count * LINE_SIZE + NUMBER_ROOM);
        for (const uint32_t *end = next + 2 * count; next < end; next += 2) {
            uint32_t on = next[0], off = next[1];
            at = put_number(at, dialect == FORMAT_COCI ? on : on + 1);
            *at++ = ' ';
            at = dialect == FORMAT_COCI ? put_duration(at, off - on) : put_number(at, off + 1);
            *at++ = '\n';
        }
        out.at = at;
    }
    writer_flush(&out);
}

static void write_flight_json(const puzzled_job *job, const field *course, const flight *route)
{
    writer out = {job};
    writer_text(&out, route->exists ? "{\"operations\": [" : "{\"impossible\": true");
    for (size_t i = 0; i < route->operations; i++) {
        writer_text(&out, i ? ", {\"start\": " : "{\"start\": ");
        writer_number(&out, route->switches[2 * i], ',');
        writer_text(&out, " \"duration\": ");
        writer_number(&out, route->switches[2 * i + 1] - route->switches[2 * i], '}');
    }
    if (route->exists)
        writer_print(&out, "], \"steps\": %zu, \"optimal\": %s", route->steps,
                     route->steps == route->fewest ? "true" : "false");
    else if (route->wall < course->columns)
        writer_print(&out, ", \"unreachable_column\": %zu", route->wall + 1);
    writer_text(&out, "}\n");
    writer_flush(&out);
}

/* Serialized messages merge when they are joined. So the answer goes out in parts, and millions of
 * operations need no memory. */
static void write_flight_proto(const puzzled_job *job, const field *course, const flight *route)
{
    enum { PART = 128 };
    proto_operation operations[PART], *list[PART];
    Puzzled__Jetpack__V1__Answer answer = PUZZLED__JETPACK__V1__ANSWER__INIT;
    answer.operations = list;
    answer.impossible = !route->exists;
    if (!route->exists && route->wall < course->columns)
        answer.unreachable_column = (uint32_t)route->wall + 1;

    for (size_t i = 0; i < route->operations; i++) {
        if (answer.n_operations == PART) {
            message_write(job, &answer.base);
            answer.n_operations = 0;
        }
        proto_operation *next = &operations[answer.n_operations];
        puzzled__jetpack__v1__operation__init(next);
        next->start = route->switches[2 * i];
        next->duration = route->switches[2 * i + 1] - next->start;
        list[answer.n_operations++] = next;
    }
    message_write(job, &answer.base);
}

puzzled_outcome output_flight(const puzzled_job *job, format_id format, const field *course,
                              const flight *route)
{
    /* What is written must be within what check can read. An operation is an object and two keys.
     */
    if (format == FORMAT_JSON && 3 * (route->operations + 2) > JSON_INPUT_MAX_PARTS)
        return job->host->fail(job, PUZZLED_TOO_LARGE, JSON_INPUT_TOO_LARGE);
    if (format == FORMAT_JSON)
        write_flight_json(job, course, route);
    else if (format == FORMAT_PROTO)
        write_flight_proto(job, course, route);
    else if (is_picture(format))
        draw(job, format, course, route);
    else
        write_flight_text(job, format, route);
    return PUZZLED_OK;
}

#include "write/output.h"

#include "common/json_input.h"
#include "common/svg.h"
#include "common/try.h"
#include "write/flip.h"
#include "write/json.h"
#include "write/list.h"
#include "write/picture.h"
#include "write/raster.h"
#include "write/typed.h"

static const char impossible[] = "IMPOSSIBLE\n";

static bool is_picture(const output *self)
{
    return self->format == FORMAT_ART || self->format == FORMAT_SVG;
}

static puzzled_outcome refuse_length(const output *self)
{
    const puzzled_job *job = self->writer.job;
    bool could_shrink = self->task->count == 1 && self->format != FORMAT_PBM;
    return job->host->fail(job, PUZZLED_TOO_LARGE,
                           "as %s the output is larger than the limit of %zu bytes; %sraise the "
                           "daemon's --max-answer",
                           format_name(self->format), job->max_output,
                           could_shrink            ? "ask for pbm (--to pbm), or "
                           : self->task->count > 1 ? "send fewer boards at a time, or "
                                                   : "");
}

/* Takes `size` bytes from what the job may write. */
static puzzled_outcome spend(output *self, size_t size)
{
    if (size > self->room)
        return refuse_length(self);
    self->room -= size;
    return PUZZLED_OK;
}

static puzzled_outcome admit_pbm(output *self)
{
    const puzzled_job *job = self->writer.job;
    const puzzle *task = self->task;
    if (task->count > 1 || task->rules.states > 2)
        return job->host->fail(job, PUZZLED_UNSUPPORTED,
                               "pbm holds only %s; ask for grid or codechef",
                               task->count > 1 ? "one board" : "two states");
    return spend(self, raster_pbm_size(&task->first));
}

static puzzled_outcome admit_grids(output *self)
{
    const puzzle *task = self->task;
    board lights = task->first;
    for (size_t i = 1;; i++, lights = board_list_next(&lights)) {
        board presses = rules_buttons(&task->rules, &lights);
        TRY(spend(self, raster_text_size(&presses) + (i < task->count)));
        if (i == task->count)
            return PUZZLED_OK;
    }
}

/* What is written must be within what check can read. Besides its rows, a solution is an object
 * with a list and three keys. */
static puzzled_outcome admit_json(output *self)
{
    enum { OTHER_PARTS = 5 };
    const puzzled_job *job = self->writer.job;
    const puzzle *task = self->task;
    size_t values = 0, parts = OTHER_PARTS;
    board lights = task->first;
    for (size_t i = 1;; i++, lights = board_list_next(&lights)) {
        values += board_cell_count(&lights) + task->rules.buttons + OTHER_PARTS;
        parts += lights.rows + OTHER_PARTS;
        if (values > JSON_INPUT_MAX_VALUES || parts > JSON_INPUT_MAX_PARTS)
            return job->host->fail(job, PUZZLED_TOO_LARGE, JSON_INPUT_TOO_LARGE);
        TRY(spend(self, json_size(task, &lights)));
        if (i == task->count)
            return PUZZLED_OK;
    }
}

puzzled_outcome output_open(output *self, const puzzled_job *job, const puzzle *task)
{
    format chosen = format_named(job->output_format, task->format);
    *self = (output){{job}, task, chosen, .room = job->max_output};
    job->host->set_format(job, format_name(chosen));
    if (chosen == FORMAT_GRID || chosen == FORMAT_FLIP)
        return admit_grids(self);
    if (chosen == FORMAT_JSON)
        return admit_json(self);
    if (task->rules.buttons && chosen != FORMAT_PROTO)
        return job->host->fail(job, PUZZLED_UNSUPPORTED,
                               "buttons have no place on the board, which %s needs; ask for json, "
                               "grid or proto",
                               format_name(chosen));
    if (chosen == FORMAT_PBM)
        return admit_pbm(self);
    if (is_picture(self))
        TRY(picture_admit(job, task));
    if (chosen == FORMAT_SVG)
        self->top = svg_open(&self->writer, task);
    return PUZZLED_OK;
}

bool output_shows_proofs(const output *self)
{
    return self->format == FORMAT_PROTO || self->format == FORMAT_JSON || is_picture(self);
}

uint8_t *output_room(output *self)
{
    const puzzle *task = self->task;
    bool in_place = self->format == FORMAT_PBM && rules_are_plain(&task->rules, &task->first);
    return in_place ? raster_pbm_room(&self->writer, &task->first) : NULL;
}

static void draw(output *self, const board *lights, const solution *found)
{
    picture shown = {self->task, self->written, lights, found};
    if (self->format == FORMAT_ART)
        art_draw(&self->writer, &shown);
    else
        self->top = svg_draw(&self->writer, &shown, self->top);
}

static puzzled_outcome write_list(output *self, const solution *found)
{
    bool has_count = self->format == FORMAT_CODECHEF;
    if (!has_count && self->written > 0) {
        TRY(spend(self, 1));
        writer_char(&self->writer, '\n');
    }
    if (found->result.status != SOLVER_SOLVED) {
        TRY(spend(self, strlen(impossible)));
        writer_text(&self->writer, impossible);
        return PUZZLED_OK;
    }
    size_t size =
        list_write(&self->writer, &found->cells, found->result.steps, has_count, self->room);
    return spend(self, size);
}

static void write_grid(output *self, const solution *found)
{
    if (self->written > 0)
        writer_char(&self->writer, '\n');
    if (found->result.status == SOLVER_SOLVED)
        raster_write_text(&self->writer, &found->cells);
    else
        writer_text(&self->writer, impossible);
}

static puzzled_outcome write_typed(output *self, const solution *found)
{
    size_t size;
    TRY(typed_write_solution(&self->writer, self->task, found, self->room, &size));
    return spend(self, size);
}

puzzled_outcome output_solution(output *self, const board *lights, const solution *found)
{
    if (self->format == FORMAT_CODECHEF || self->format == FORMAT_LIST)
        TRY(write_list(self, found));
    else if (self->format == FORMAT_PROTO)
        TRY(write_typed(self, found));
    else if (self->format == FORMAT_JSON)
        json_write_solution(&self->writer, self->task, self->written, found);
    else if (is_picture(self))
        draw(self, lights, found);
    else if (self->format != FORMAT_PBM)
        write_grid(self, found);
    else if (found->result.status == SOLVER_SOLVED)
        raster_write_pbm(&self->writer, &found->cells);
    self->written++;
    return PUZZLED_OK;
}

static puzzled_outcome write_contest(output *self, const board *lights)
{
    const puzzled_job *job = self->writer.job;
    if (lights->rows != lights->columns)
        return job->host->fail(job, PUZZLED_UNSUPPORTED,
                               "codechef holds only square boards; ask for grid");
    TRY(spend(self, raster_text_size(lights)));
    writer_number(&self->writer, 1, '\n');
    writer_number(&self->writer, lights->rows, '\n');
    raster_write_text(&self->writer, lights);
    return PUZZLED_OK;
}

puzzled_outcome output_puzzle(output *self, bool size_line)
{
    const board *lights = &self->task->first;
    if (self->format == FORMAT_CODECHEF)
        return write_contest(self, lights);
    if (self->format == FORMAT_LIST)
        return self->writer.job->host->fail(self->writer.job, PUZZLED_UNSUPPORTED,
                                            "list holds presses and no board; ask for grid");
    if (self->format == FORMAT_FLIP)
        return flip_write(&self->writer, &self->task->rules, lights);
    if (self->format == FORMAT_PROTO)
        return typed_write_puzzle(self->writer.job, self->task);
    if (is_picture(self)) {
        draw(self, lights, NULL);
    } else if (self->format == FORMAT_JSON) {
        json_write_puzzle(&self->writer, self->task);
    } else if (self->format == FORMAT_PBM) {
        raster_write_pbm(&self->writer, lights);
    } else {
        /* The first rows of a single column could be read as sizes. */
        if (size_line || lights->columns == 1)
            writer_print(&self->writer, "%u %u\n", lights->rows, lights->columns);
        raster_write_text(&self->writer, lights);
    }
    return PUZZLED_OK;
}

void output_close(output *self)
{
    if (self->format == FORMAT_SVG)
        svg_end(&self->writer);
    writer_flush(&self->writer);
}

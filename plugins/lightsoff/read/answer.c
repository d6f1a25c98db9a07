#include "read/answer.h"

#include "common/try.h"
#include "read/json_answer.h"
#include "read/opening.h"
#include "read/pbm.h"
#include "read/readings.h"
#include "read/tally.h"
#include "read/typed_answer.h"

puzzled_outcome answer_open(answer *self, const puzzled_job *job, workspace *memory,
                            const puzzle *task)
{
    *self = (answer){job, memory, task, format_named(job->answer_format, task->format)};
    if (self->format == FORMAT_PROTO)
        return typed_answer_open(&self->typed, job, task->count);
    if (self->format == FORMAT_PBM && task->count > 1)
        return job->host->fail(job, PUZZLED_UNSUPPORTED,
                               "pbm holds one board, but the puzzle has %zu", task->count);
    if ((self->format == FORMAT_CODECHEF || self->format == FORMAT_LIST) && task->rules.buttons)
        return job->host->fail(job, PUZZLED_UNSUPPORTED,
                               "buttons have no row and column, so the answer cannot be %s",
                               format_name(self->format));
    format shown;
    TRY(opening_read(&self->text, job, PUZZLED_IN_ANSWER, &(notation){0}, task->rules.states,
                     &self->skipped, &shown));
    /* Two numbers could be a press, and no count would show that it was skipped as a title. */
    const char *doubt = titles_find_doubt(&self->skipped, &(alphabet){.numbers = true}, 2, ' ');
    if (self->format == FORMAT_LIST && doubt)
        self->text.at = doubt;
    /* JSON shows what it is, so it needs no naming, and neither does a grid in its place. */
    if (!*job->answer_format && (shown == FORMAT_JSON || self->format == FORMAT_JSON))
        self->format = shown == FORMAT_JSON ? FORMAT_JSON : FORMAT_GRID;
    if (self->format == FORMAT_JSON)
        return json_answer_open(&self->json, &self->text, task->count);
    return PUZZLED_OK;
}

void answer_close(answer *self)
{
    json_input_release(&self->json);
    message_release(&self->typed);
}

/* Takes the word IMPOSSIBLE if it comes next. An empty pbm says the same. */
static bool take_impossible(answer *self)
{
    text *source = &self->text, ahead = *source;
    text_line line;
    if (self->format == FORMAT_PBM && text_skip_space(source->at) >= source->end)
        return true;
    if (self->format != FORMAT_LIST || self->index + 1 == self->task->count)
        return text_take_word(source, "IMPOSSIBLE");
    /* An empty line is a board with no presses here, and another follows the word. */
    if (!text_next_raw_line(&ahead, &line) || !text_line_size(text_unpadded(line)) ||
        !text_take_word(source, "IMPOSSIBLE"))
        return false;
    ahead = *source;
    if (text_next_raw_line(&ahead, &line) && !text_line_size(text_unpadded(line)))
        *source = ahead;
    return true;
}

/* The quick way, for a line that is exactly as solve writes it. */
static bool take_clean_press(text *source, uint64_t at[2])
{
    const char *next = source->at;
    for (int i = 0; i < 2; i++) {
        const char *start = next;
        for (at[i] = 0; text_is_digit(*next) && at[i] <= SOLVER_MAX_SIDE; next++)
            at[i] = 10 * at[i] + (uint64_t)(*next - '0');
        if (next == start || *next++ != " \n"[i])
            return false;
    }
    source->at = next;
    return true;
}

/* Takes a board's next press, if *found. In `list` they end at an empty line, or at the end. */
static puzzled_outcome take_press(answer *self, bool *found, uint64_t at[2], const char **place)
{
    text *source = &self->text;
    text_line line = {source->at};
    *place = source->at;
    *found = true;
    if (take_clean_press(source, at))
        return PUZZLED_OK;
    if (self->format == FORMAT_LIST && self->index + 1 < self->task->count)
        *found = text_next_raw_line(source, &line) && text_line_size(line = text_unpadded(line));
    else
        *found = text_next_line(source, &line);
    *place = line.start;
    return *found ? text_numbers(source, line, at, 2, "a press as `row column`") : PUZZLED_OK;
}

static puzzled_outcome read_list(answer *self, const board *lights, claim *said)
{
    text *source = &self->text;
    uint64_t count = UINT64_MAX;
    tally counts;
    if (self->format == FORMAT_CODECHEF) {
        text_line line;
        text_next_line(source, &line);
        TRY(text_numbers(source, line, &count, 1, "the number of presses, or IMPOSSIBLE"));
    }
    if (!tally_begin(&counts, &self->task->rules, lights, &self->memory->claims))
        return PUZZLED_OUT_OF_MEMORY;
    said->cells = counts.presses;
    while (said->steps < count) {
        if (text_should_stop(source, source->at))
            return PUZZLED_STOPPED;
        uint64_t at[2];
        const char *place;
        bool found;
        TRY(take_press(self, &found, at, &place));
        if (!found && self->format == FORMAT_LIST)
            break;
        uint64_t step = ++said->steps;
        if (!found)
            return text_expected(source, place, "press %" PRIu64 " of %" PRIu64, step, count);
        const char *fault = tally_add(&counts, at[0], at[1]);
        if (!fault)
            continue;
        tally_point_at(self->job, step, at[0], at[1]);
        return text_fail(source, PUZZLED_WRONG_ANSWER, place, TALLY_BAD_PRESS, step,
                         self->index + 1, at[0], at[1], fault);
    }
    return PUZZLED_OK;
}

/* The board's size settles what a puzzle must leave open, such as whether the first line is a row.
 */
static puzzled_outcome read_grid(answer *self, const board *lights, claim *said)
{
    const puzzle *task = self->task;
    board shape = rules_buttons(&task->rules, lights);
    notation style = {.rows = shape.rows, .columns = shape.columns};
    builder rows;
    builder_open(&rows, &self->text, &style, task->rules.states, &self->memory->claims,
                 self->memory);
    if (task->count == 1) {
        board_range found;
        rows.style.above = &self->skipped;
        TRY(readings_choose(&rows, READING_SIZED | READING_BARE, &found));
        if (found.last.start < self->text.at)
            self->skipped.lines.end = self->skipped.last.start;
        self->text.at = self->text.end;
    } else {
        TRY(builder_read(&rows, shape.rows, shape.columns, rows.text.at, false));
        self->text = rows.text;
    }
    said->cells = board_list_at(rows.list, 0);
    said->steps = board_sum(&said->cells);
    return PUZZLED_OK;
}

static puzzled_outcome read_pbm(answer *self, claim *said)
{
    TRY(pbm_read(&self->text, false, &self->memory->claims, &self->memory->row, &said->cells));
    self->text.at = self->text.end;
    said->steps = board_sum(&said->cells);
    return PUZZLED_OK;
}

static puzzled_outcome read_text(answer *self, const board *lights, claim *said)
{
    if (take_impossible(self))
        said->impossible = true;
    else if (self->format == FORMAT_CODECHEF || self->format == FORMAT_LIST)
        TRY(read_list(self, lights, said));
    else if (self->format == FORMAT_PBM)
        TRY(read_pbm(self, said));
    else
        TRY(read_grid(self, lights, said));
    if (self->index + 1 < self->task->count)
        return PUZZLED_OK;
    return text_expect_end(&self->text, "nothing after the answer to the last board");
}

puzzled_outcome answer_next(answer *self, const board *lights, claim *said)
{
    *said = (claim){0};
    self->memory->claims.size = 0;
    const rules *game = &self->task->rules;
    board_list *claims = &self->memory->claims;
    if (self->format == FORMAT_PROTO)
        TRY(typed_answer_read(&self->typed, self->job, self->index, game, lights, claims, said));
    else if (self->format == FORMAT_JSON)
        TRY(json_answer_read(&self->json, self->index, game, lights, claims, said));
    else
        TRY(read_text(self, lights, said));
    if (self->index++ == 0)
        titles_warn(&self->skipped);
    return PUZZLED_OK;
}

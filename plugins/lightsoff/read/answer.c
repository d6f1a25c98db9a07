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
    if (self->format == FORMAT_CODECHEF && task->rules.buttons)
        return job->host->fail(job, PUZZLED_UNSUPPORTED,
                               "buttons have no row and column, so the answer cannot be codechef");
    format shown;
    TRY(opening_read(&self->text, job, PUZZLED_IN_ANSWER, &(notation){0}, task->rules.states,
                     &self->skipped, &shown));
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
    return (self->format == FORMAT_PBM && text_skip_space(self->text.at) >= self->text.end) ||
           text_take_word(&self->text, "IMPOSSIBLE");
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

static puzzled_outcome read_list(answer *self, const board *lights, claim *said)
{
    text *source = &self->text;
    text_line line;
    tally counts;
    text_next_line(source, &line);
    TRY(text_numbers(source, line, &said->steps, 1, "the number of presses, or IMPOSSIBLE"));
    if (!tally_begin(&counts, &self->task->rules, lights, &self->memory->claims))
        return PUZZLED_OUT_OF_MEMORY;
    for (uint64_t step = 1; step <= said->steps; step++) {
        if (text_should_stop(source, source->at))
            return PUZZLED_STOPPED;
        uint64_t at[2];
        line.start = source->at;
        if (!take_clean_press(source, at)) {
            if (!text_next_line(source, &line))
                return text_expected(source, line.start, "press %" PRIu64 " of %" PRIu64, step,
                                     said->steps);
            TRY(text_numbers(source, line, at, 2, "a press as `row column`"));
        }
        const char *fault = tally_add(&counts, at[0], at[1]);
        if (!fault)
            continue;
        tally_point_at(self->job, step, at[0], at[1]);
        return text_fail(source, PUZZLED_WRONG_ANSWER, line.start, TALLY_BAD_PRESS, step,
                         self->index + 1, at[0], at[1], fault);
    }
    said->cells = counts.presses;
    return PUZZLED_OK;
}

/* The board's size settles what a puzzle must leave open: whether the first line is a row, and
 * whether one row holds them all. */
static puzzled_outcome read_only_grid(answer *self, builder *rows)
{
    board_range found;
    if (readings_try(rows, READING_BARE, &found) == PUZZLED_OK)
        return PUZZLED_OK;
    static const notation any_size;
    uint64_t wanted = rows->style->rows;
    rows->style = &any_size;
    TRY(readings_choose(rows, READING_SIZED, READING_BARE, &found));
    bool lacks_rows = found.reading == READING_BARE && board_list_at(rows->boards, 0).rows < wanted;
    return lacks_rows ? symbols_audit(&found.symbols, &self->skipped) : PUZZLED_OK;
}

static puzzled_outcome read_grid(answer *self, const board *lights, claim *said)
{
    const puzzle *task = self->task;
    board shape = rules_buttons(&task->rules, lights);
    notation style = {.rows = shape.rows, .columns = shape.columns};
    builder rows;
    builder_open(&rows, &self->text, &style, task->rules.states, &self->memory->claims,
                 self->memory);
    if (task->count == 1) {
        TRY(read_only_grid(self, &rows));
        self->text.at = self->text.end;
    } else {
        rows.symbols.off = '0';
        rows.symbols.lit = '1';
        TRY(builder_read_sized(&rows, shape.rows, shape.columns, rows.text.at));
        self->text = rows.text;
    }
    said->cells = board_list_at(rows.boards, 0);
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
    else if (self->format == FORMAT_CODECHEF)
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
    self->index++;
    return PUZZLED_OK;
}

#include "transcript.h"

#include "job_log.h"

#include <math.h>
#include <sys/param.h>

static bool has(const transcript *self, pattern_id pattern)
{
    return self->has_patterns && self->program->patterns[pattern];
}

/* The line that ends an answer lies in the draft until it is whole. */
static size_t draft_room(const transcript *self)
{
    return self->job->max_output + (self->has_marks ? TRANSCRIPT_LINE_SIZE : 0);
}

static void begin_draft(transcript *self, bool is_drafting)
{
    self->draft = self->job->host->reserve(self->job, draft_room(self));
    self->draft_size = 0;
    self->is_drafting = is_drafting;
    self->has_overflowed = false;
}

void transcript_begin(transcript *self, const puzzled_job *job, const program_settings *program)
{
    *self = (transcript){.job = job, .program = program, .objective = NAN, .bound = NAN};
    for (pattern_id pattern = 0; program && pattern < PATTERN_COUNT; pattern++)
        self->has_patterns |= program->patterns[pattern] != NULL;
    self->has_marks = has(self, PATTERN_ANSWER_START) || has(self, PATTERN_ANSWER_END);
    begin_draft(self, !has(self, PATTERN_ANSWER_START));
}

/* Answers */

/* A bound lies on the better side. */
static void state_objective(const transcript *self)
{
    puzzled_sense sense = self->program ? self->program->sense : PUZZLED_SENSE_UNKNOWN;
    if (!sense && islessgreater(self->bound, self->objective))
        sense = self->bound < self->objective ? PUZZLED_MINIMIZE : PUZZLED_MAXIMIZE;
    if (has(self, PATTERN_OBJECTIVE) || has(self, PATTERN_BOUND))
        self->job->host->set_objective(self->job, self->objective, self->bound, sense);
}

bool transcript_has_draft(const transcript *self)
{
    return self->is_drafting && !has(self, PATTERN_ANSWER_END);
}

void transcript_keep_draft(transcript *self)
{
    self->is_too_large |= self->has_overflowed || self->draft_size > self->job->max_output;
    if (self->is_too_large)
        return;
    state_objective(self);
    self->job->host->commit(self->job, self->draft_size);
    self->draft_size = 0;
}

void transcript_drop_draft(transcript *self)
{
    job_log_add(self->draft, self->draft_size);
    self->draft_size = 0;
    state_objective(self); /* for the latest bound */
}

static void publish(transcript *self)
{
    if (self->verdict == PUZZLED_INVALID_INPUT) {
        transcript_drop_draft(self); /* it answers some other puzzle than the client's */
        return;
    }
    transcript_keep_draft(self);
    if (self->is_too_large)
        return;
    self->job->host->publish(self->job);
    self->published++;
    self->objective = NAN;
}

/* Between marks, too much text may yet turn out to be log. */
static void add_to_draft(transcript *self, const char *bytes, size_t size)
{
    if (!self->has_overflowed && size <= draft_room(self) - self->draft_size) {
        memcpy(self->draft + self->draft_size, bytes, size);
        self->draft_size += size;
    } else if (self->has_marks) {
        job_log_add(self->draft, self->draft_size);
        job_log_add(bytes, size);
        self->draft_size = 0;
        self->has_overflowed = true;
    } else {
        self->is_too_large = true;
    }
}

/* Lines */

static bool find(const transcript *self, pattern_id pattern, const struct line *line,
                 regmatch_t groups[2])
{
    return has(self, pattern) &&
           regexec(self->program->patterns[pattern], line->text, groups ? 2 : 0, groups,
                   line->length > TRANSCRIPT_LINE_SIZE ? REG_NOTEOL : 0) == 0;
}

static void take_number(const transcript *self, pattern_id pattern, const struct line *line,
                        double *number)
{
    regmatch_t groups[2];
    if (!find(self, pattern, line, groups) || groups[1].rm_so < 0)
        return;
    char digits[128], *end;
    snprintf(digits, sizeof digits, "%.*s", (int)(groups[1].rm_eo - groups[1].rm_so),
             line->text + groups[1].rm_so);
    double value = strtod(digits, &end);
    if (end > digits && isfinite(value))
        *number = value;
}

static void take_facts(transcript *self, const struct line *line)
{
    take_number(self, PATTERN_OBJECTIVE, line, &self->objective);
    take_number(self, PATTERN_BOUND, line, &self->bound);
    self->says_optimal |= find(self, PATTERN_OPTIMAL, line, NULL);
    self->says_stopped |= find(self, PATTERN_STOPPED, line, NULL);
    if (self->verdict != PUZZLED_OK)
        return;
    self->verdict = find(self, PATTERN_INVALID, line, NULL)      ? PUZZLED_INVALID_INPUT
                    : find(self, PATTERN_UNSOLVABLE, line, NULL) ? PUZZLED_UNSOLVABLE
                    : find(self, PATTERN_GAVE_UP, line, NULL)    ? PUZZLED_GAVE_UP
                                                                 : PUZZLED_OK;
    if (self->verdict != PUZZLED_OK)
        error_text_set(&self->verdict_line, "%.300s", line->text + strspn(line->text, " \t"));
}

/* A mark is log, and no part of an answer. */
static void take_mark_out(transcript *self, const struct line *line)
{
    if (self->has_overflowed)
        return;
    self->draft_size -= line->length;
    job_log_add(self->draft + self->draft_size, line->length);
}

/* A mark's own numbers belong to the answer that it starts or ends. */
static void take_answer_line(transcript *self, const struct line *line)
{
    bool ends = self->is_drafting && find(self, PATTERN_ANSWER_END, line, NULL);
    bool starts = find(self, PATTERN_ANSWER_START, line, NULL);
    if (self->is_drafting && (ends || starts))
        take_mark_out(self, line);
    if (starts && !ends && transcript_has_draft(self))
        publish(self);
    take_facts(self, line);
    if (ends)
        publish(self);
    else if (starts)
        transcript_drop_draft(self);
    if (starts || ends)
        begin_draft(self, starts || !has(self, PATTERN_ANSWER_START));
}

void transcript_end_stream(transcript *self, stream_id stream)
{
    struct line *line = &self->lines[stream];
    if (line->length == 0)
        return;
    size_t end = MIN(line->length, TRANSCRIPT_LINE_SIZE);
    end -= line->text[end - 1] == '\n';
    end -= end > 0 && line->text[end - 1] == '\r';
    line->text[end] = '\0';
    if (stream == STREAM_ANSWERS)
        take_answer_line(self, line);
    else
        take_facts(self, line);
    line->length = 0;
}

void transcript_take(transcript *self, stream_id stream, const char *bytes, size_t size)
{
    struct line *line = &self->lines[stream];
    for (size_t part; size > 0 && !self->is_too_large; bytes += part, size -= part) {
        const char *end = self->has_patterns ? memchr(bytes, '\n', size) : NULL;
        part = end ? (size_t)(end + 1 - bytes) : size;
        if (stream == STREAM_ANSWERS && self->is_drafting)
            add_to_draft(self, bytes, part);
        else
            job_log_add(bytes, part);
        if (!self->has_patterns || self->is_too_large)
            continue;
        if (line->length < TRANSCRIPT_LINE_SIZE)
            memcpy(line->text + line->length, bytes,
                   MIN(part, TRANSCRIPT_LINE_SIZE - line->length));
        line->length += part;
        if (end)
            transcript_end_stream(self, stream);
    }
}

#include "jetpack/field_reader.h"

#include "common/message.h"
#include "common/text.h"
#include "common/try.h"
#include "jetpack.pb-c.h"
#include "jetpack/cells.h"

#define BLOCKED_START "the player starts in the bottom row of column 1, which is an obstacle"

/* A field's text, as far as it has been read. Rows are listed top first. */
typedef struct {
    text source;
    size_t columns; /* 0 until the first line has told */
    bool has_header;
    int count;
    text_line lines[FIELD_ROWS];
    const char *cells[FIELD_ROWS];
    size_t sizes[FIELD_ROWS];
} rows;

/* The place of the first cell that is one of these symbols, or NULL. */
static const char *find_symbol(const rows *self, unsigned symbols)
{
    for (int row = 0; row < self->count; row++) {
        for (size_t i = 0; i < self->sizes[row]; i++) {
            if (cell_symbol(self->cells[row][i]) & symbols)
                return text_cell_place(self->lines[row], i);
        }
    }
    return NULL;
}

/* Symbols are checked only once all ten rows are in. A wrong one often causes what else looks
 * wrong, such as a row's length, so every other error asks here first. */
static puzzled_outcome check_symbols(const rows *self)
{
    const char *place = find_symbol(self, SYMBOL_WRONG);
    return place ? text_expected(&self->source, place, "'.', 'X' or '#'") : PUZZLED_OK;
}

static puzzled_outcome read_header(rows *self, text_line line)
{
    uint64_t columns;
    TRY(text_numbers(&self->source, text_unpadded(line), &columns, 1, "the number of columns"));
    if (columns == 0)
        return text_fail(&self->source, PUZZLED_INVALID_INPUT, line.start,
                         "found 0, expected the number of columns, at least 1");
    if (columns > FIELD_MAX_COLUMNS)
        return text_fail(&self->source, PUZZLED_TOO_LARGE, line.start, FIELD_TOO_WIDE);
    self->columns = columns;
    self->has_header = true;
    return PUZZLED_OK;
}

static puzzled_outcome join_row(rows *self, scratch *joined_rows, text_line line, size_t *size)
{
    const puzzled_job *job = self->source.job;
    if (text_should_stop(&self->source, line.start))
        return PUZZLED_STOPPED;
    /* Cells go where their line stands in the input, so rows cannot overlap. */
    char *copy = scratch_reserve(joined_rows, job->puzzle_size);
    if (!copy)
        return PUZZLED_OUT_OF_MEMORY;
    copy += line.start - job->puzzle;
    self->cells[self->count] = copy;
    return text_join_cells(&self->source, line, copy, size);
}

static puzzled_outcome add_row(rows *self, scratch *joined_rows, text_line line)
{
    size_t size = text_line_size(line);
    if (size == 0) {
        TRY(check_symbols(self));
        return text_expected(&self->source, line.start, "row %d of 10", self->count + 1);
    }
    self->cells[self->count] = line.start;
    /* Without the width on record, empty cells at the end could be a lost column. */
    if (text_is_separated(line))
        TRY(join_row(self, joined_rows, self->has_header ? text_unpadded(line) : line, &size));
    if (self->columns == 0) {
        if (size > FIELD_MAX_COLUMNS && cell_symbol(*line.start) != SYMBOL_WRONG)
            return text_fail(&self->source, PUZZLED_TOO_LARGE, line.start, FIELD_TOO_WIDE);
        self->columns = size;
    }
    self->lines[self->count] = line;
    self->sizes[self->count++] = size;
    if (size == self->columns)
        return PUZZLED_OK;

    TRY(check_symbols(self));
    return text_fail(&self->source, PUZZLED_INVALID_INPUT, text_cell_place(line, self->columns),
                     "found a row of length %zu, expected %zu, as %s", size, self->columns,
                     self->has_header ? "the line above the rows says" : "in the first row");
}

static puzzled_outcome read_rows(rows *self, scratch *joined_rows, const puzzled_job *job)
{
    TRY(text_open(&self->source, job, PUZZLED_IN_PUZZLE));
    self->source.counted = true;
    TRY(text_skip_titles(&self->source));
    text_line line;
    if (!text_next_line(&self->source, &line))
        return text_expected(&self->source, line.start, "the number of columns and 10 rows");
    TRY(text_is_digit(*line.start) ? read_header(self, line) : add_row(self, joined_rows, line));
    while (self->count < FIELD_ROWS) {
        text_next_line(&self->source, &line);
        TRY(add_row(self, joined_rows, line));
    }
    return PUZZLED_OK;
}

static puzzled_outcome recognise(const rows *self, unsigned symbols, format_id *format)
{
    if (symbols == (SYMBOL_X | SYMBOL_HASH)) {
        const char *x = find_symbol(self, SYMBOL_X), *hash = find_symbol(self, SYMBOL_HASH);
        return text_fail(&self->source, PUZZLED_INVALID_INPUT, x > hash ? x : hash,
                         "found both 'X' and '#', expected one kind of obstacle; "
                         "to take both, give --format coci or --format toggle");
    }
    if (symbols)
        *format = symbols == SYMBOL_X ? FORMAT_COCI : FORMAT_TOGGLE;
    return PUZZLED_OK;
}

static puzzled_outcome read_text(field_reader *self, const puzzled_job *job, field *course,
                                 format_id *format)
{
    rows found = {0};
    TRY(read_rows(&found, &self->joined_rows, job));
    uint16_t *open = scratch_reserve(&self->open, found.columns * sizeof *open);
    if (!open)
        return PUZZLED_OUT_OF_MEMORY;
    *course = (field){found.columns, open};

    unsigned symbols = cells_pack(found.cells, found.columns, open, cpu_best());
    if (symbols & SYMBOL_WRONG)
        return check_symbols(&found);
    TRY(text_expect_end(&found.source, "nothing after the 10 rows"));
    if (*format == FORMAT_UNKNOWN)
        TRY(recognise(&found, symbols, format));
    if (!(open[0] & 1))
        return text_fail(&found.source, PUZZLED_INVALID_INPUT, found.lines[FIELD_ROWS - 1].start,
                         BLOCKED_START);
    return PUZZLED_OK;
}

static puzzled_outcome take_columns(field_reader *self, const puzzled_job *job,
                                    const Puzzled__Jetpack__V1__Puzzle *puzzle, field *course)
{
    if (puzzle->n_columns > FIELD_MAX_COLUMNS)
        return PUZZLED_TOO_LARGE;
    if (puzzle->n_columns == 0)
        return job->host->fail(job, PUZZLED_INVALID_INPUT, "found no columns, expected at least 1");
    if (puzzle->columns[0] & 1)
        return job->host->fail(job, PUZZLED_INVALID_INPUT, BLOCKED_START);
    uint16_t *open = scratch_reserve(&self->open, puzzle->n_columns * sizeof *open);
    if (!open)
        return PUZZLED_OUT_OF_MEMORY;
    for (size_t i = 0; i < puzzle->n_columns; i++) {
        if (puzzle->columns[i] > FIELD_ALL_ROWS)
            return job->host->fail(job, PUZZLED_INVALID_INPUT,
                                   "columns[%zu]: found %u, expected a mask from 0 to 1023", i,
                                   puzzle->columns[i]);
        open[i] = (uint16_t)(puzzle->columns[i] ^ FIELD_ALL_ROWS);
    }
    *course = (field){puzzle->n_columns, open};
    return PUZZLED_OK;
}

static puzzled_outcome read_proto(field_reader *self, const puzzled_job *job, field *course)
{
    /* Twice what the widest field needs, for encoders that send the list in many parts. */
    const size_t memory_limit = 2 * sizeof(uint32_t) * FIELD_MAX_COLUMNS;
    message puzzle;
    puzzled_outcome outcome = message_read(&puzzle, job, PUZZLED_IN_PUZZLE,
                                           &puzzled__jetpack__v1__puzzle__descriptor, memory_limit);
    if (outcome == PUZZLED_OK)
        outcome = take_columns(self, job, puzzle.root, course);
    message_release(&puzzle);
    if (outcome == PUZZLED_TOO_LARGE)
        return job->host->fail(job, outcome, FIELD_TOO_WIDE ", or a long list that is not packed");
    return outcome;
}

puzzled_outcome field_read(field_reader *self, const puzzled_job *job, field *course,
                           format_id *format)
{
    *format = format_named(job->format, FORMAT_UNKNOWN);
    return *format == FORMAT_PROTO ? read_proto(self, job, course)
                                   : read_text(self, job, course, format);
}

void field_reader_release(field_reader *self)
{
    scratch_release(&self->open);
    scratch_release(&self->joined_rows);
}

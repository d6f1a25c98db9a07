#include "read/flip.h"

#include <stdlib.h>

#include "common/try.h"

#define SAVE_MAGIC "SAVEFILE:"
enum { SAVE_KEY_SIZE = 8 };

/* A game, as far as it has been read. */
typedef struct {
    text *source;
    scratch *memory;
    board shape;
    uint8_t *matrix;
    uint8_t lights[SOLVER_MAX_VARIANT_CELLS / 8 + 1];
} game;

static int hex_value(char c)
{
    if (text_is_digit(c))
        return c - '0';
    c |= 0x20;
    return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

/* After the size may come a letter for how the game was made: c for crosses, or r for random. */
static const char *skip_style(const char *at)
{
    return at + (*at == 'c' || *at == 'r');
}

/* The game in a link to Flip's web page follows its #. Any other place is returned as it is. */
static const char *skip_link(const char *at)
{
    if (*at != 'h' || (strncmp(at, "https://", 8) != 0 && strncmp(at, "http://", 7) != 0))
        return at;
    const char *hash = at + strcspn(at, "# \t\r\n");
    return *hash == '#' ? hash + 1 : at;
}

/* The place after a mark, which a link may have escaped; NULL if the mark is not there. */
static const char *skip_mark(const char *at, char mark)
{
    if (*at == '%' && hex_value(at[1]) == mark / 16 && hex_value(at[2]) == mark % 16)
        return at + 3;
    return *at == mark ? at + 1 : NULL;
}

bool flip_starts(const char *at)
{
    at = skip_link(at);
    const char *cross = text_skip_digits(at);
    if (cross == at)
        return *at == 'S' && strncmp(at, SAVE_MAGIC, strlen(SAVE_MAGIC)) == 0;
    if ((*cross | 0x20) != 'x' || !text_is_digit(cross[1]))
        return false;
    /* A title would go on with a space. */
    const char *end = skip_style(text_skip_digits(cross + 1));
    const char *seed = skip_mark(end, '#'), *matrix = skip_mark(end, ':');
    if (seed)
        return text_is_digit(*seed) && !*text_skip_space(text_skip_digits(seed));
    return matrix && (unsigned char)*matrix > ' ';
}

static puzzled_outcome read_side(const text *source, const char **at, uint64_t *side)
{
    char *end = NULL;
    *side = text_is_digit(**at) ? strtoull(*at, &end, 10) : 0;
    if (*side == 0)
        return text_expected(source, *at, "a side from 1 up, as in the game ID 3x3:MATRIX,BOARD");
    *at = end;
    return PUZZLED_OK;
}

static puzzled_outcome read_parameters(const text *source, const char **at, board *shape)
{
    const char *start = *at;
    uint64_t rows, columns;
    TRY(read_side(source, at, &columns));
    if ((**at | 0x20) != 'x')
        return text_expected(source, *at, "'x', as in the game ID 3x3:MATRIX,BOARD");
    ++*at;
    TRY(read_side(source, at, &rows));
    *at = skip_style(*at);
    const char *limit = board_limit(rows, columns, true);
    if (limit)
        return text_fail(source, PUZZLED_TOO_LARGE, start, BOARD_TOO_LARGE, rows, columns, limit);
    *shape = (board){(uint32_t)rows, (uint32_t)columns, true};
    return PUZZLED_OK;
}

static puzzled_outcome read_bits(const text *source, const char **at, size_t count,
                                 const char *name, uint8_t *bits)
{
    size_t digits = (count + 3) / 4;
    int value = 0;
    for (size_t i = 0; i < digits; i++, ++*at) {
        value = hex_value(**at);
        if (value < 0)
            return text_expected(source, *at, "hex digit %zu of the %s's %zu", i + 1, name, digits);
        bits[i / 2] = (uint8_t)(i % 2 ? bits[i / 2] | value : value << 4);
    }
    size_t spare = 4 * digits - count;
    if (value & ((1 << spare) - 1))
        return text_expected(source, *at - 1, "a last digit that pads the %s with zeros", name);
    return PUZZLED_OK;
}

/* The ID's board is one run of bits, while each row of a bitmap starts a byte. */
static puzzled_outcome add_board(board_list *boards, const uint8_t *bits, board *shape)
{
    const board run = {1, (uint32_t)board_cell_count(shape), true, bits};
    uint8_t *cells = board_list_add(boards, shape);
    if (!cells)
        return PUZZLED_OUT_OF_MEMORY;
    for (uint32_t i = 0; i < run.columns; i++)
        board_row_put(cells + i / shape->columns * board_stride(shape), true, i % shape->columns,
                      board_at(&run, 0, i));
    shape->cells = cells;
    return PUZZLED_OK;
}

/* Reads MATRIX,BOARD. */
static puzzled_outcome read_description(game *self, const char **at)
{
    size_t cells = board_cell_count(&self->shape);
    self->matrix = scratch_reserve(self->memory, rules_matrix_size(cells, cells));
    if (!self->matrix)
        return PUZZLED_OUT_OF_MEMORY;
    TRY(read_bits(self->source, at, cells * cells, "matrix", self->matrix));
    if (!skip_mark(*at, ','))
        return text_expected(self->source, *at, "',' after the matrix");
    *at = skip_mark(*at, ',');
    return read_bits(self->source, at, cells, "board", self->lights);
}

static puzzled_outcome read_id(game *self, text_line line)
{
    text *source = self->source;
    const char *at = skip_link(line.start);
    TRY(read_parameters(source, &at, &self->shape));
    if (skip_mark(at, '#'))
        return text_fail(source, PUZZLED_INVALID_INPUT, at,
                         "found a random seed, which only Flip itself can turn into a board; copy "
                         "the game ID from its menu Game, Specific");
    if (!skip_mark(at, ':'))
        return text_expected(source, at, "':', as in the game ID 3x3:MATRIX,BOARD");
    at = skip_mark(at, ':');
    TRY(read_description(self, &at));
    source->at = at;
    return text_expect_end(source, "nothing after the game ID");
}

/* Plays a saved move, which is M, its column, a comma and its row, both counted from 0. */
static puzzled_outcome play_move(game *self, const char *move)
{
    char *end = NULL;
    uint64_t column = *move == 'M' && text_is_digit(move[1]) ? strtoull(move + 1, &end, 10) : 0;
    bool has_row = end && *end == ',' && text_is_digit(end[1]);
    uint64_t row = has_row ? strtoull(end + 1, NULL, 10) : 0;
    if (!has_row || row >= self->shape.rows || column >= self->shape.columns)
        return text_expected(self->source, move, "a move on the board, such as M0,2");
    size_t cells = board_cell_count(&self->shape),
           bit = (row * self->shape.columns + column) * cells;
    for (size_t cell = 0; cell < cells; cell++, bit++)
        self->lights[cell / 8] ^= (self->matrix[bit / 8] << bit % 8 & 0x80) >> cell % 8;
    return PUZZLED_OK;
}

/* A line of a saved game is a key of eight characters, the value's length and the value. */
static puzzled_outcome read_record(const text *source, text_line line, const char **value)
{
    const char *length = line.start + SAVE_KEY_SIZE + 1;
    char *end = NULL;
    bool has_length = length < line.end && length[-1] == ':' && text_is_digit(*length);
    uint64_t size = has_length ? strtoull(length, &end, 10) : 0;
    if (!has_length || *end != ':' || size != (size_t)(line.end - end - 1))
        return text_fail(source, PUZZLED_INVALID_INPUT, line.start,
                         "found a damaged line in the saved game, expected KEY:LENGTH:VALUE");
    *value = end + 1;
    return PUZZLED_OK;
}

static bool has_key(text_line line, const char *key)
{
    return memcmp(line.start, key, SAVE_KEY_SIZE) == 0;
}

/* A saved game lists every move, those that were undone too. STATEPOS counts the positions up to
 * the player's own. SOLVE only shows hints, so it changes no light. */
static puzzled_outcome read_saved_game(game *self)
{
    text *source = self->source;
    uint64_t position = 1, reached = 1;
    text_line line;
    while (text_next_line(source, &line)) {
        const char *value = line.end;
        if (text_should_stop(source, line.start))
            return PUZZLED_STOPPED;
        TRY(read_record(source, line, &value));
        bool is_move =
            has_key(line, "MOVE    ") || has_key(line, "SOLVE   ") || has_key(line, "RESTART ");
        if (has_key(line, "GAME    ") && strncmp(value, "Flip", (size_t)(line.end - value)) != 0)
            return text_expected(source, value, "a saved game of Flip");
        if (has_key(line, "CPARAMS ") && !self->matrix)
            TRY(read_parameters(source, &value, &self->shape));
        if (has_key(line, "STATEPOS"))
            position = strtoull(value, NULL, 10);
        if (is_move && (!self->matrix || reached >= position))
            continue;
        reached += is_move;
        if (has_key(line, "MOVE    "))
            TRY(play_move(self, value));
        if (self->shape.rows && (has_key(line, "DESC    ") || has_key(line, "RESTART ")))
            TRY(read_description(self, &value));
    }
    if (!self->matrix || reached != position)
        return text_expected(source, line.start, "%s of the saved game",
                             self->matrix ? "more moves" : "the lines CPARAMS and DESC");
    return PUZZLED_OK;
}

puzzled_outcome flip_read(text *source, workspace *memory, puzzle *found)
{
    game self = {source, &memory->pattern};
    text_line line;
    text_next_line(source, &line);
    bool is_saved = strncmp(line.start, SAVE_MAGIC, strlen(SAVE_MAGIC)) == 0;
    TRY(is_saved ? read_saved_game(&self) : read_id(&self, line));
    found->rules.press = PRESS_MATRIX;
    found->rules.matrix = self.matrix;
    found->first = self.shape;
    return add_board(&memory->boards, self.lights, &found->first);
}

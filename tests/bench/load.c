#include "load.h"

#include "figures.h"
#include "puzzled/v1/puzzled.pb-c.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

/* A board or a set of presses is 25 bits, row by row. */
enum { SIDE = 5, CELLS = SIDE * SIDE };
enum { ALL = (1 << CELLS) - 1, FIRST_COLUMN = 0x108421, LAST_COLUMN = FIRST_COLUMN << 4 };

/* The two patterns that change nothing. Each has one of the two highest bits. */
enum { QUIET_A = 0x15a82b5, QUIET_B = 0x0eaeeae };

static uint32_t effect(uint32_t presses)
{
    return (presses ^ presses << SIDE ^ presses >> SIDE ^ (presses & ~LAST_COLUMN) << 1 ^
            (presses & ~FIRST_COLUMN) >> 1) &
           ALL;
}

/* An odd multiplier permutes the 2^23 patterns below those bits, and each gives another board. */
static uint32_t presses_for(uint32_t number)
{
    return number * 0x2545f5U & (ALL >> 2);
}

static int fewest(uint32_t presses)
{
    static const uint32_t quiet[] = {0, QUIET_A, QUIET_B, QUIET_A ^ QUIET_B};
    int least = CELLS;
    for (int i = 0; i < 4; i++) {
        int count = __builtin_popcount(presses ^ quiet[i]);
        least = count < least ? count : least;
    }
    return least;
}

uint32_t boards_take(size_t count)
{
    static uint32_t so_far;
    so_far += (uint32_t)count;
    return so_far - (uint32_t)count;
}

void board_write(uint32_t number, uint8_t text[BOARD_TEXT_SIZE])
{
    uint32_t board = effect(presses_for(number));
    memset(text, '\n', BOARD_TEXT_SIZE);
    for (int cell = 0; cell < CELLS; cell++)
        text[cell + cell / SIDE] = '0' + (board >> cell & 1);
}

bool board_is_solved(uint32_t number, const uint8_t *answer, size_t size)
{
    if (size != BOARD_TEXT_SIZE)
        return false;
    uint32_t presses = 0, known = presses_for(number);
    for (int cell = 0; cell < CELLS; cell++)
        presses |= (uint32_t)(answer[cell + cell / SIDE] == '1') << cell;
    return effect(presses) == effect(known) && __builtin_popcount(presses) == fewest(known);
}

static void make_request(small_message *packed, uint64_t id, uint32_t board)
{
    uint8_t text[BOARD_TEXT_SIZE];
    board_write(board, text);

    Puzzled__V1__SolveRequest solve = PUZZLED__V1__SOLVE_REQUEST__INIT;
    solve.plugin = "lightsoff";
    solve.puzzle = (ProtobufCBinaryData){sizeof text, text};
    Puzzled__V1__Request request = PUZZLED__V1__REQUEST__INIT;
    request.id = id;
    request.call_case = PUZZLED__V1__REQUEST__CALL_SOLVE;
    request.solve = &solve;
    packed->size = (uint8_t)puzzled__v1__request__pack(&request, packed->bytes);
}

load *load_new(size_t count, size_t window)
{
    load *self = allocate(1, sizeof *self);
    count += LOAD_WARM_UP;
    *self = (load){
        .count = count,
        .window = window,
        .first_board = boards_take(count),
        .requests = allocate(count, sizeof(small_message)),
        .replies = allocate(count, sizeof(small_message)),
        .moments = allocate(count, sizeof(double)),
    };
    for (size_t i = 0; i < count; i++) {
        make_request(&self->requests[i], i + 1, self->first_board + (uint32_t)i);
        self->replies[i].size = 1; /* so that no page is fresh when the clock runs */
        self->moments[i] = 1;
    }
    return self;
}

const small_message *load_next(load *self)
{
    if (self->sent == self->count || self->sent - self->received == self->window)
        return NULL;
    return &self->requests[self->sent++];
}

void load_receive(load *self, const void *reply, size_t size)
{
    small_message *kept = &self->replies[self->received];
    if (size > sizeof kept->bytes)
        errx(1, "a reply of %zu bytes is too long to be right", size);
    kept->size = (uint8_t)size;
    memcpy(kept->bytes, reply, size);
    if (self->window == 1 || self->received + 1 == self->count)
        self->ended = self->moments[self->received] = seconds_now();
    if (++self->received == LOAD_WARM_UP)
        self->started = seconds_now();
}

/* Both return the id of the request that a reply answers rightly, or 0. */
static uint64_t echoed_id(const load *self, const small_message *reply)
{
    Puzzled__V1__Request *echo = puzzled__v1__request__unpack(NULL, reply->size, reply->bytes);
    uint64_t id = echo && echo->id <= self->count ? echo->id : 0;
    puzzled__v1__request__free_unpacked(echo, NULL);
    return id && memcmp(reply, &self->requests[id - 1], 1 + reply->size) == 0 ? id : 0;
}

static uint64_t solved_id(const load *self, const small_message *packed)
{
    Puzzled__V1__Reply *reply = puzzled__v1__reply__unpack(NULL, packed->size, packed->bytes);
    uint64_t id = 0;
    if (reply && reply->status == PUZZLED__V1__STATUS__STATUS_OK && reply->id <= self->count &&
        board_is_solved(self->first_board + (uint32_t)reply->id - 1, reply->result->data.data,
                        reply->result->data.len))
        id = reply->id;
    puzzled__v1__reply__free_unpacked(reply, NULL);
    return id;
}

static double median_round_trip(load *self)
{
    for (size_t i = self->count - 1; i >= LOAD_WARM_UP; i--)
        self->moments[i] -= self->moments[i - 1];
    return median_of(self->moments + LOAD_WARM_UP, self->count - LOAD_WARM_UP);
}

double load_finish(load *self, bool is_echo)
{
    bool *answered = allocate(self->count + 1, sizeof(bool));
    for (size_t i = 0; i < self->count; i++) {
        uint64_t id = (is_echo ? echoed_id : solved_id)(self, &self->replies[i]);
        if (id == 0 || answered[id])
            errx(1, "reply %zu of %zu is wrong, missing or repeated", i + 1, self->count);
        answered[id] = true;
    }
    double figure = self->window == 1
                        ? median_round_trip(self)
                        : (double)(self->count - LOAD_WARM_UP) / (self->ended - self->started);
    free(answered);
    free(self->requests);
    free(self->replies);
    free(self->moments);
    free(self);
    return figure;
}

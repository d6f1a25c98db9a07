/* A stream of small jobs, and the systems that carry it. Every system gets the same bytes: requests
 * to solve 5 x 5 Lights Off boards, no two alike. Replies are kept, and checked off the clock. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The clock starts after so many replies, when every process is up and its memory is warm. */
enum { LOAD_WARM_UP = 1000 };

enum { BOARD_TEXT_SIZE = 30 };

/* Returns the first of `count` numbers of boards, which all differ. */
uint32_t boards_take(size_t count);
void board_write(uint32_t number, uint8_t text[BOARD_TEXT_SIZE]);
/* Whether the answer solves that board in the fewest presses. */
bool board_is_solved(uint32_t number, const uint8_t *answer, size_t size);

typedef struct small_message {
    uint8_t size;
    uint8_t bytes[127];
} small_message;

typedef struct load {
    size_t count, window;
    size_t sent, received;
    uint32_t first_board;
    small_message *requests, *replies;
    double *moments; /* with a window of 1: when each reply came */
    double started, ended;
} load;

/* `count` jobs are timed, after those of the warm-up. */
load *load_new(size_t count, size_t window);

/* The next request, if the window has room for one; otherwise NULL. */
const small_message *load_next(load *self);
void load_receive(load *self, const void *reply, size_t size);

/* Exits unless every request was echoed, or else solved in the fewest presses, exactly once. Frees
 * the load. Returns the jobs a second or, with a window of 1, the median round trip. */
double load_finish(load *self, bool is_echo);

/* Each runs a load against servers on loopback that it starts and stops. */
void run_gearman(load *jobs);
void run_nats(load *jobs, bool send_at_once, int responders);

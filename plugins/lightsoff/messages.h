/* Short names for the messages of lightsoff.proto, and their limits. */
#pragma once

#include "lightsoff.pb-c.h"

typedef Puzzled__Lightsoff__V1__Puzzle pb_puzzle;
typedef Puzzled__Lightsoff__V1__Board pb_board;
typedef Puzzled__Lightsoff__V1__Position pb_position;
typedef Puzzled__Lightsoff__V1__Rules pb_rules;
typedef Puzzled__Lightsoff__V1__Mask pb_mask;
typedef Puzzled__Lightsoff__V1__Answer pb_answer;
typedef Puzzled__Lightsoff__V1__Solution pb_solution;

#define PB(name) PUZZLED__LIGHTSOFF__V1__##name
#define PB_DESCRIPTOR(name) (&puzzled__lightsoff__v1__##name##__descriptor)

enum {
    /* What an unpacked message may take: half of a worker's default memory. */
    PB_MAX_MEMORY = 1 << 30,
    /* The longest list of presses for a board, chosen so that check can unpack it in that. */
    PB_MAX_PRESSES = 8000000,
};

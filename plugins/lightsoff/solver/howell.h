/* The Howell form of a matrix modulo a small number: the reduced echelon form, made to work where
 * not every digit has an inverse.
 *
 * Each row's first digit, its *lead*, divides the modulus, and the digits above a lead are smaller
 * than it. Any combination of the rows that starts with n zeros is a combination of just the rows
 * that do. Matrices whose rows have the same combinations have the same form. */
#pragma once

#include "search.h"

typedef struct howell {
    uint32_t width;
    size_t size; /* of a row: a byte a digit, and zeros up to whole blocks */
    uint8_t modulus;
    uint32_t count;
    uint8_t **rows; /* the caller fills these, and howell_reduce ruins them */
    uint32_t rank;
    uint8_t **form; /* its rows, none of which is zero */
    uint8_t *memory;
} howell;

/* Starts with every digit zero. Returns false if memory is short; howell_release is still due. */
bool howell_init(howell *self, uint32_t count, uint32_t width, uint8_t modulus);
void howell_release(howell *self);

/* Returns false if the search must end first. */
bool howell_reduce(howell *self, search *run);

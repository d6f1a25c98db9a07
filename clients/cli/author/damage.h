/* Spoilt copies of a good input. They are the same in every run. */
#pragma once

#include <stddef.h>

typedef enum damage { DAMAGE_EMPTY, DAMAGE_CUT_OFF, DAMAGE_SCRAMBLED } damage;

/* How many copies of this kind there are, for an input of this size. */
size_t damage_count(damage kind, size_t size);

/* Turns `bytes` into the copy with that index, and returns its size, which is at most `size`. */
size_t damage_apply(damage kind, size_t index, char *bytes, size_t size);

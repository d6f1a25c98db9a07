/* Eight bytes at a time, as one word whose low byte is the first. */
#pragma once

#include <endian.h>
#include <stdint.h>
#include <string.h>

static inline uint64_t word_load(const char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return le64toh(word);
}

static inline void word_save(char *bytes, uint64_t word)
{
    word = htole64(word);
    memcpy(bytes, &word, sizeof word);
}

/* The mask of a word's first `count` bytes. */
static inline uint64_t word_first_bytes(size_t count)
{
    return count >= 8 ? UINT64_MAX : ((uint64_t)1 << 8 * count) - 1;
}

/* Buffered output, straight into the room that the host reserves. Nothing here can fail. From the
 * first write until writer_flush, the job's output belongs to the writer. */
#pragma once

#include <puzzled/plugin.h>
#include <string.h>

/* Start with `writer out = {job};`. */
typedef struct {
    const puzzled_job *job;
    char *start, *at, *end;
} writer;

/* The room that put_number needs. */
enum { NUMBER_ROOM = 20 };

/* Hands what was written to the host. The writer may be used again. */
void writer_flush(writer *self);

/* The slow half of writer_room. */
void writer_refill(writer *self, size_t size);

/* Room for `size` bytes. Fill any part of it, and move self->at past that part. */
static inline char *writer_room(writer *self, size_t size)
{
    if (!self->at || (size_t)(self->end - self->at) < size)
        writer_refill(self, size);
    return self->at;
}

/* The slow half of put_number. */
char *put_long_number(char *at, uint64_t number);

/* Writes a number in decimal and returns its end. It may scribble on all of NUMBER_ROOM. */
static inline char *put_number(char *at, uint64_t number)
{
    if (number >= 100000000 || __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__)
        return put_long_number(at, number);
    /* Eight digits split in halves three times, side by side in one word, with no branch on the
     * length. The multipliers divide by 100 and by 10. */
    uint64_t fours = number / 10000 | number % 10000 << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007F0000007F;
    uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
    uint64_t tens = (twos * 103 >> 10) & 0x000F000F000F000F;
    uint64_t digits = tens | (twos - tens * 10) << 8;

    int leading_zeros = __builtin_ctzll(digits | 1ULL << 56) / 8;
    digits = (digits | 0x3030303030303030) >> 8 * leading_zeros;
    memcpy(at, &digits, sizeof digits);
    return at + sizeof digits - leading_zeros;
}

/* Writes a number in decimal and one character after it. */
static inline void writer_number(writer *self, uint64_t number, char after)
{
    char *at = put_number(writer_room(self, NUMBER_ROOM + 1), number);
    *at = after;
    self->at = at + 1;
}

static inline void writer_char(writer *self, char c)
{
    *writer_room(self, 1) = c;
    self->at++;
}

static inline void writer_bytes(writer *self, const void *data, size_t size)
{
    memcpy(writer_room(self, size), data, size);
    self->at += size;
}

static inline void writer_text(writer *self, const char *string)
{
    writer_bytes(self, string, strlen(string));
}

void writer_print(writer *self, const char *format, ...) PUZZLED_PRINTF(2);

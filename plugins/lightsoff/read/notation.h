/* The options that say how a text is written: header, on and hole. */
#pragma once

#include <puzzled/plugin.h>

typedef enum { HEADER_AUTO, HEADER_PRESENT, HEADER_ABSENT } header;

typedef struct notation {
    header header;
    uint32_t on, hole; /* code points, or 0 */
} notation;

puzzled_outcome notation_read(notation *self, const puzzled_job *job, uint8_t states);

/* Fails if any of the options is set, for a format that is not rows of symbols. */
puzzled_outcome notation_refuse(const notation *self, const puzzled_job *job, const char *format);

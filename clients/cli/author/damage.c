#include "damage.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { MAX_CUTS = 128, SCRAMBLES = 256, MAX_EDITS = 4 };

size_t damage_count(damage kind, size_t size)
{
    if (kind == DAMAGE_EMPTY)
        return 1;
    if (size == 0)
        return 0;
    return kind == DAMAGE_CUT_OFF ? MIN(size - 1, MAX_CUTS) : SCRAMBLES;
}

static size_t below(unsigned short random[3], size_t limit)
{
    return (size_t)nrand48(random) % limit;
}

static size_t edit(unsigned short random[3], char *bytes, size_t size)
{
    static const char awkward[] = "\0\n -09\xff";
    size_t at = below(random, size), run = 1 + below(random, MIN(size - at, 12));
    switch (below(random, 5)) {
    case 0:
        bytes[at] = (char)below(random, 256);
        return size;
    case 1:
        bytes[at] = bytes[below(random, size)];
        return size;
    case 2:
        bytes[at] = awkward[below(random, sizeof awkward - 1)];
        return size;
    case 3: /* a size in a header becomes huge */
        memset(bytes + at, '9', run);
        return size;
    default:
        memmove(bytes + at, bytes + at + 1, size - at - 1);
        return size - 1;
    }
}

/* A few edits get further into a parser than noise does. */
static size_t scramble(size_t index, char *bytes, size_t size)
{
    unsigned short random[3] = {0x330e, (unsigned short)index, (unsigned short)(index * 40503)};
    for (size_t edits = 1 + index % MAX_EDITS; edits > 0 && size > 0; edits--)
        size = edit(random, bytes, size);
    return size;
}

size_t damage_apply(damage kind, size_t index, char *bytes, size_t size)
{
    if (kind == DAMAGE_EMPTY)
        return 0;
    if (kind == DAMAGE_CUT_OFF)
        return size - 1 <= MAX_CUTS ? index + 1 : (index + 1) * (size - 1) / MAX_CUTS;
    return scramble(index, bytes, size);
}

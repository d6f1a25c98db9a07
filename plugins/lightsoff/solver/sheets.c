#include "sheets.h"

/* So few scores take less time than a sheet, even without vectors. */
enum { MOST_PLAIN_PATTERNS = 10 };

static bool uses_sheets(const walsh_sum *sum)
{
    return tile_is_narrow(sum) && sum->pattern_count > MOST_PLAIN_PATTERNS;
}

static unsigned tile_in_sheet(const walsh_term *term)
{
    return term->signature / TILE_SIZE % SHEET_TILES;
}

void sheet_sort_terms(const walsh_term *terms, size_t count, walsh_term *sorted)
{
    for (unsigned tile = 0; tile < SHEET_TILES; tile++)
        for (size_t i = 0; i < count; i++)
            if (tile_in_sheet(&terms[i]) == tile)
                *sorted++ = terms[i];
}

uint64_t sheet_count(const walsh_sum *sum)
{
    return (tile_count(sum->pattern_count) + SHEET_TILES - 1) / SHEET_TILES;
}

uint64_t sheet_work(const walsh_sum *sum)
{
    if (tile_is_narrow(sum))
        return SHEET_TILES * TILE_LEAST_WORK + 2 * sum->count;
    const uint64_t tiles = tile_count(sum->pattern_count);
    return (tiles < SHEET_TILES ? tiles : SHEET_TILES) * tile_work(sum);
}

/* Where the terms of the tiles up to this one end. */
static size_t find_term_end(const walsh_sum *sum, unsigned tile)
{
    size_t low = 0, high = sum->count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (tile_in_sheet(&sum->terms[middle]) <= tile)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void sheet_start(sheet_reader *self, const walsh_sum *sum, const kernels *cpu, int32_t floor)
{
    self->sum = sum;
    self->cpu = cpu;
    self->floor = floor < -sum->magnitude ? -sum->magnitude - 1 : floor;
    for (unsigned tile = 0; tile < SHEET_TILES; tile++)
        self->term_ends[tile] = find_term_end(sum, tile);
    self->line = self->end = 0;
}

void sheet_seek(sheet_reader *self, uint64_t number)
{
    const uint64_t lines = (uint64_t)SHEET_TILES * TILE_LINES;
    const uint64_t all_lines = ((UINT64_C(1) << self->sum->pattern_count) - 1) / TILE_LANES + 1;
    self->line = number * lines;
    self->end = self->line + (lines < all_lines ? lines : all_lines);
}

static void load_tile(sheet_reader *self, uint64_t tile)
{
    const walsh_sum *sum = self->sum;
    if (uses_sheets(sum)) {
        if (tile % SHEET_TILES == 0)
            self->cpu->sheet_scores(sum->terms, self->term_ends, tile, sum->lanes,
                                    (int16_t)self->floor, &self->narrow, self->marks);
        return;
    }
    uint32_t *marks = memset(self->marks[tile % SHEET_TILES], 0, sizeof *self->marks);
    const size_t size = tile_transform_wide(sum, tile, self->wide);
    for (size_t place = 0; place < size; place++)
        marks[place / TILE_LANES] |= (uint32_t)(self->wide[place] > self->floor)
                                     << place % TILE_LANES;
}

size_t sheet_read(sheet_reader *self, high_score *found, size_t room)
{
    const bool is_narrow = uses_sheets(self->sum);
    const uint64_t combinations = UINT64_C(1) << self->sum->pattern_count, end = self->end;
    size_t count = 0;
    uint64_t line = self->line;
    while (line < end && count + TILE_LANES <= room) {
        const uint64_t tile = line / TILE_LINES, tile_end = (tile + 1) * TILE_LINES;
        if (line % TILE_LINES == 0)
            load_tile(self, tile);

        /* Few lines have a mark. To list those first, without a branch, saves many wrong guesses.
         */
        const uint32_t *marks = self->marks[tile % SHEET_TILES];
        uint16_t marked[TILE_LINES + 1] = {0};
        size_t marked_count = 0, next = 0;
        for (size_t i = line % TILE_LINES; i < TILE_LINES && i < end; i++) {
            marked[marked_count] = (uint16_t)i;
            marked_count += marks[i] != 0;
        }
        for (; next < marked_count && count + TILE_LANES <= room; next++) {
            for (uint32_t lanes = marks[marked[next]]; lanes; lanes &= lanes - 1) {
                const size_t place = (size_t)marked[next] * TILE_LANES + __builtin_ctz(lanes);
                found[count].combination = tile << TILE_BITS | place;
                found[count].score =
                    is_narrow ? self->narrow.tiles[tile % SHEET_TILES][place] : self->wide[place];
                count += place < combinations;
            }
        }
        line = next < marked_count ? tile * TILE_LINES + marked[next] : tile_end;
    }
    self->line = line;
    return count;
}

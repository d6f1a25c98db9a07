#include "groups.h"

enum { NO_ROW = UINT16_MAX };

static uint16_t find_root(groups *self, uint16_t row)
{
    while (self->parents[row] != row)
        row = self->parents[row] = self->parents[self->parents[row]];
    return row;
}

static void unite(groups *self, uint16_t a, uint16_t b)
{
    a = find_root(self, a);
    b = find_root(self, b);
    self->parents[a] = self->parents[b] = a < b ? a : b;
}

void groups_init(groups *self, uint8_t *const *rows, uint32_t row_count, uint32_t column_count)
{
    self->row_count = row_count;
    self->column_count = column_count;
    self->next = 0;
    for (uint32_t column = 0; column < column_count; column++)
        self->owners[column] = NO_ROW;
    for (uint32_t row = 0; row < row_count; row++) {
        self->parents[row] = (uint16_t)row;
        for (uint32_t column = 0; column < column_count; column++) {
            if (!rows[row][column])
                continue;
            if (self->owners[column] != NO_ROW)
                unite(self, (uint16_t)row, self->owners[column]);
            self->owners[column] = (uint16_t)row;
        }
    }
}

bool groups_next(groups *self, group *result)
{
    while (self->next < self->row_count && self->parents[self->next] != self->next)
        self->next++;
    if (self->next == self->row_count)
        return false;

    const uint32_t root = self->next++;
    result->row_count = result->column_count = 0;
    for (uint32_t row = root; row < self->row_count; row++)
        if (find_root(self, (uint16_t)row) == root)
            result->rows[result->row_count++] = (uint16_t)row;
    for (uint32_t column = 0; column < self->column_count; column++)
        if (self->owners[column] != NO_ROW && find_root(self, self->owners[column]) == root)
            result->columns[result->column_count++] = (uint16_t)column;
    return true;
}

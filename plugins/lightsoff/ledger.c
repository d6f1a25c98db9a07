#include "ledger.h"

#include <stdlib.h>

/* The cells follow it. Its numbers have their low byte first. */
typedef struct __attribute__((packed)) {
    uint32_t steps, lower_bound, nullity;
    uint8_t is_solved, is_optimal, has_nullity;
} heading;

size_t ledger_next(const ledger *self, size_t place, const board *lights)
{
    const rules *game = &self->task->rules;
    const size_t cells = board_cell_count(lights),
                 most = cells > game->buttons ? cells : game->buttons;
    return place + sizeof(heading) + (rules_are_plain(game, lights) ? board_size(lights) : most);
}

bool ledger_init(ledger *self, const puzzle *task, bool keeps_proofs)
{
    *self = (ledger){task, keeps_proofs};
    board lights = task->first;
    for (size_t i = 1;; i++, lights = board_list_next(&lights)) {
        self->size = ledger_next(self, self->size, &lights);
        if (i == task->count)
            break;
    }
    self->bytes = calloc(self->size + BITMAP_PADDING, 1);
    return self->bytes;
}

void ledger_put(ledger *self, size_t place, const solution *found)
{
    const solver_result *result = &found->result;
    const bool is_solved = result->status == SOLVER_SOLVED;
    heading *head = (heading *)(self->bytes + place);
    *head = (heading){htole32((uint32_t)result->steps),
                      htole32((uint32_t)result->lower_bound),
                      htole32(result->nullity),
                      is_solved,
                      result->optimal,
                      result->has_nullity};
    if (is_solved || self->keeps_proofs)
        memcpy(head + 1, found->cells.cells, board_size(&found->cells));
}

solution ledger_get(const ledger *self, size_t place, const board *lights)
{
    const heading *head = (const heading *)(self->bytes + place);
    const solver_result result = {.status = head->is_solved ? SOLVER_SOLVED : SOLVER_UNSOLVABLE,
                                  .steps = le32toh(head->steps),
                                  .lower_bound = le32toh(head->lower_bound),
                                  .optimal = head->is_optimal,
                                  .has_nullity = head->has_nullity,
                                  .nullity = le32toh(head->nullity)};
    return solution_of(&self->task->rules, lights, &result, (const uint8_t *)(head + 1));
}

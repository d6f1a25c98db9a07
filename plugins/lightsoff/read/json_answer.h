#pragma once

#include "board_list.h"
#include "common/json_input.h"
#include "read/claim.h"
#include "rules.h"

/* Parses the rest of a text as the answer to a puzzle of `count` boards. After a failure there is
 * nothing to release. */
puzzled_outcome json_answer_open(json_node *root, const text *source, size_t count);

/* Reads its claim about the board at `index`, into `memory`. */
puzzled_outcome json_answer_read(const json_node *root, size_t index, const rules *game,
                                 const board *lights, board_list *memory, claim *said);

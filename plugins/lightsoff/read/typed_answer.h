#pragma once

#include "board_list.h"
#include "common/message.h"
#include "read/claim.h"
#include "rules.h"

/* Unpacks an Answer message to a puzzle of `count` boards. */
puzzled_outcome typed_answer_open(message *self, const puzzled_job *job, size_t count);

/* Reads its claim about the board at `index`, into `memory`. */
puzzled_outcome typed_answer_read(const message *self, const puzzled_job *job, size_t index,
                                  const rules *game, const board *lights, board_list *memory,
                                  claim *said);

/* Reads the answer that is to be checked, a board at a time. */
#pragma once

#include "common/json_input.h"
#include "common/message.h"
#include "common/title.h"
#include "puzzle.h"
#include "read/claim.h"
#include "workspace.h"

typedef struct answer {
    const puzzled_job *job;
    workspace *memory;
    const puzzle *task;
    format format;
    size_t index; /* of the next board */
    text text;
    titles skipped;
    json_node json;
    message typed;
} answer;

/* After a failure there is nothing to close. */
puzzled_outcome answer_open(answer *self, const puzzled_job *job, workspace *memory,
                            const puzzle *task);

/* Reads the claim about the next board, and after the last makes sure that nothing is left. A
 * listed press that cannot be made is PUZZLED_WRONG_ANSWER. */
puzzled_outcome answer_next(answer *self, const board *lights, claim *said);

void answer_close(answer *self);

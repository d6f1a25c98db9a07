/* The store's part in listing and killing jobs. Each function takes over the reply, which covers
 * the job table too. It returns OK, or else the status with which to refuse the request. */
#pragma once

#include "jobs/selection.h"
#include "store/calls.h"

wire_status list_with_stored(calls *into, const caller *from, const selection *wanted, size_t limit,
                             error_text *why);

/* Lists the stored jobs whose results are kept, after the one with this ticket unless it is "". */
wire_status list_finished(calls *into, const caller *from, const selection *wanted, size_t limit,
                          const char *after_ticket, error_text *why);

/* `killed_here` is the count from the job table, whose jobs have been killed already. */
wire_status kill_stored(calls *into, const caller *from, const selection *wanted,
                        uint64_t killed_here, error_text *why);

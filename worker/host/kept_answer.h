/* The best answer that a job has published, where there is no daemon to keep it. */
#pragma once

#include "host/report_builder.h"

/* Looks at a complete report, and keeps a copy unless it has a better one. */
void kept_answer_offer(const report_builder *published);

/* Puts the kept answer into a job's last report, unless that has a better one of its own, and
 * forgets it. Returns the job's outcome, which is then PUZZLED_OK. */
puzzled_outcome kept_answer_restore(report_builder *last, puzzled_outcome outcome);

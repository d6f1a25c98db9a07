/* What puzzled-run prints: answers on the standard output, and all else on the standard error. */
#pragma once

#include "channel/report.h"

enum { EXIT_NO = 1, EXIT_BAD_INPUT = 2, EXIT_NO_ANSWER = 3 };

/* From here on, what the plugin prints goes to the standard error, where its last lines are not
 * lost if it crashes. */
void printer_open(void);

void printer_show_answer(const report *published);

/* Prints a job's last report, and returns the exit status for it. */
int printer_finish(const report *result);

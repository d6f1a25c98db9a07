/* What one of test-plugin's tests found, and how that is shown. */
#pragma once

#include "console.h"

#include <stdbool.h>

/* From best to worst. A warning is for what may be a fault, or may be within a plugin's rights. */
typedef enum verdict { VERDICT_PASSED, VERDICT_SKIPPED, VERDICT_WARNED, VERDICT_FAILED } verdict;

/* It owns its strings, which may be NULL. All zero, it is a pass. */
typedef struct finding {
    verdict verdict;
    char *message;
    const char *advice; /* not owned */
    char *printout;     /* lines that the plugin printed */
    char *command;      /* runs the job that failed, in bash */
} finding;

/* A finding keeps the first of its worst verdicts. Returns whether this one took its place. */
bool finding_set(finding *self, verdict level, const char *advice, const char *format, ...)
    PRINTF_LIKE(4);

void finding_skip(finding *self, const char *why);

/* Prints it and releases it. `key` names the test for programs, and `title` for people. */
void finding_report(finding *self, const char *key, const char *title, bool json);

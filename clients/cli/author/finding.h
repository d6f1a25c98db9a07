/* What one of test-plugin's tests found, and how that is shown. */
#pragma once

#include "console.h"

#include <puzzled/client.h>

typedef enum verdict { VERDICT_PASSED, VERDICT_SKIPPED, VERDICT_FAILED } verdict;

/* It owns its strings, which may be NULL. All zero, it is a pass. */
typedef struct finding {
    verdict verdict;
    char *message;
    const char *advice; /* not owned */
    char *printout;     /* lines that the plugin printed */
    char *command;      /* runs the job that failed, in bash */
} finding;

/* Both return false, for `return finding_fail(...)`. */
bool finding_skip(finding *self, const char *why);
bool finding_fail(finding *self, const char *advice, const char *format, ...) PRINTF_LIKE(3);

/* Sets the command to one that runs this job with the plugin in `file`. */
void finding_set_job(finding *self, const char *file, const puzzled_client_request *job);

/* Prints it and releases it. `key` names the test for programs, and `title` for people. */
void finding_report(finding *self, const char *key, const char *title, bool json);

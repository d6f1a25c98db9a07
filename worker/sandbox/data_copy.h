/* A program reads its files afresh for each job, so a script that is edited in place would reach
 * jobs before its trial, or after a refusal. So each version runs in a copy of NAME.d, which its
 * trial makes and the daemon removes. What is too large for the copy is a link to the original. */
#pragma once

#include "base/error_text.h"

/* Returns the path of the version's copy, inside `copy_dir`. That is `data_dir` itself if there is
 * nothing to copy, if `copy_dir` is empty, or if the trial could make none, and has logged why. */
const char *data_copy_take(const char *data_dir, const char *copy_dir, bool is_trial);

/* Advice about a file must name the original, which its author can mend. */
void data_copy_name_originals(error_text *text, const char *data_dir, const char *copy);

/* Lines of the standard output that are a label and a value, in two columns. */
#pragma once

#include <stddef.h>
#include <stdint.h>

void print_count(const char *label, uint64_t count);
void print_bytes(const char *label, uint64_t bytes);
void print_seconds(const char *label, uint64_t millis);

/* These print nothing if the value is empty. */
void print_words(const char *label, char *const *words, size_t count);
void print_text(const char *label, const char *text);

#include "rows.h"

#include "amounts.h"
#include "console.h"

#include <inttypes.h>
#include <stdlib.h>

void print_count(const char *label, uint64_t count)
{
    printf("  %-18s %" PRIu64 "\n", label, count);
}

void print_bytes(const char *label, uint64_t bytes)
{
    printf("  %-18s %s\n", label, bytes_text(bytes).chars);
}

void print_seconds(const char *label, uint64_t millis)
{
    printf("  %-18s %.12g s\n", label, (double)millis / 1000);
}

void print_words(const char *label, char *const *words, size_t count)
{
    if (count == 0)
        return;
    printf("  %-18s", label);
    for (size_t i = 0; i < count; i++) {
        char *word = printable(words[i]);
        printf(" %s", word);
        free(word);
    }
    putchar('\n');
}

void print_text(const char *label, const char *text)
{
    if (*text)
        console_line(stdout, "  %-18s %s", label, text);
}

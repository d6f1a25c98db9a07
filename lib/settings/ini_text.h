/* The syntax of a settings file: INI, with lines of any length and with quotes.
 *
 * inih does not fit. It cuts a line at 200 bytes and a value at " ;" even between quotes, joins an
 * indented line to the one above, and drops what follows a section's "]". */
#pragma once

#include "base/error_text.h"

typedef struct ini_entry {
    unsigned line;
    const char *section; /* "" above the first one */
    const char *key;
    char *value; /* without a comment or blanks around it, and with its quotes */
} ini_entry;

/* Returns false, with a reason that does not name the line, to end the reading. */
typedef bool ini_visitor(void *context, const ini_entry *entry, error_text *why);

/* Visits each KEY = VALUE of a C string. After a mistake, `why` starts with its line. */
bool ini_text_read(const char *text, ini_visitor *visit, void *context, error_text *why);

/* Removes, in place, a pair of quotes that surrounds the whole value. */
char *ini_text_unquote(char *value);

/* Splits a value at blanks, where '...', "..." and a backslash hold a word together as they do in a
 * shell. Returns one block to free, which ends with NULL; or NULL if a quote is left open. */
char **ini_text_split(const char *value);

/* A ticket names a stored job: STORE-ROW-SECRET, as in 5e0c91d7a2b4-42-9f3b...
 *
 * The row number finds the job without an index of random keys, which would make every insert touch
 * a page of its own. The 128 random bits of the secret keep the ticket from being guessed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { STORE_ID_SIZE = 13, TICKET_SECRET_SIZE = 16, TICKET_TEXT_SIZE = 72 };

typedef struct ticket {
    int64_t row; /* from 1 */
    uint8_t secret[TICKET_SECRET_SIZE];
} ticket;

typedef struct ticket_text {
    char chars[TICKET_TEXT_SIZE];
} ticket_text;

void store_id_make(char id[STORE_ID_SIZE]);
bool store_id_is_valid(const char *id);

ticket_text ticket_format(const ticket *self, const char *store_id);

typedef enum { TICKET_READ, TICKET_GARBLED, TICKET_OF_OTHER_STORE } ticket_verdict;

ticket_verdict ticket_parse(ticket *self, const char *text, const char *store_id);

/* It takes the same time however much of the secrets agrees. */
bool ticket_equals(const ticket *a, const ticket *b);

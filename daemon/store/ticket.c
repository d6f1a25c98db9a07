#include "store/ticket.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>

#define HEX_DIGITS "0123456789abcdef"

enum { ID_DIGITS = STORE_ID_SIZE - 1, SECRET_DIGITS = 2 * TICKET_SECRET_SIZE, MAX_ROW_DIGITS = 18 };

void store_id_make(char id[STORE_ID_SIZE])
{
    uint8_t bits[ID_DIGITS / 2];
    randombytes_buf(bits, sizeof bits);
    sodium_bin2hex(id, STORE_ID_SIZE, bits, sizeof bits);
}

bool store_id_is_valid(const char *id)
{
    return strspn(id, HEX_DIGITS) == ID_DIGITS && !id[ID_DIGITS];
}

ticket_text ticket_format(const ticket *self, const char *store_id)
{
    ticket_text text;
    size_t length = (size_t)snprintf(text.chars, sizeof text.chars, "%.*s-%" PRId64 "-", ID_DIGITS,
                                     store_id, self->row);
    sodium_bin2hex(text.chars + length, sizeof text.chars - length, self->secret,
                   sizeof self->secret);
    return text;
}

ticket_verdict ticket_parse(ticket *self, const char *text, const char *store_id)
{
    if (strspn(text, HEX_DIGITS) != ID_DIGITS || text[ID_DIGITS] != '-')
        return TICKET_GARBLED;
    const char *row = text + ID_DIGITS + 1;
    size_t row_digits = strspn(row, "0123456789");
    if (row_digits == 0 || row_digits > MAX_ROW_DIGITS || row[row_digits] != '-')
        return TICKET_GARBLED;
    const char *secret = row + row_digits + 1;
    if (strlen(secret) != SECRET_DIGITS || sodium_hex2bin(self->secret, sizeof self->secret, secret,
                                                          SECRET_DIGITS, NULL, NULL, NULL) != 0)
        return TICKET_GARBLED;
    self->row = strtoll(row, NULL, 10);
    return strncmp(text, store_id, ID_DIGITS) == 0 ? TICKET_READ : TICKET_OF_OTHER_STORE;
}

bool ticket_equals(const ticket *a, const ticket *b)
{
    return sodium_memcmp(a->secret, b->secret, sizeof a->secret) == 0 && a->row == b->row;
}

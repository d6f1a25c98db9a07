#include "channel/denial_board.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

void denial_board_post(denial_board *self, bool is_reading, const char *deed)
{
    denial next = {.is_reading = is_reading};
    snprintf(next.deed, sizeof next.deed, "%s", deed);
    uint32_t count = self->count;
    for (uint32_t i = 0; i < MIN(count, DENIALS_KEPT); i++)
        if (memcmp(&self->latest[i], &next, sizeof next) == 0)
            return;
    self->latest[count % DENIALS_KEPT] = next;
    self->count = count + 1;
}

/* Returns whether there are any of that kind. */
static bool list(const denial_board *self, bool is_reading, error_text *words)
{
    bool has_any = false;
    uint32_t count = self->count;
    for (uint32_t i = count - MIN(count, DENIALS_KEPT); i < count; i++) {
        const denial *each = &self->latest[i % DENIALS_KEPT];
        if ((each->is_reading != 0) != is_reading)
            continue;
        error_text_append(words, "%s%s%.*s", has_any ? " and " : "; the sandbox denied ",
                          is_reading ? "reading " : "", (int)sizeof each->deed, each->deed);
        has_any = true;
    }
    return has_any;
}

void denial_board_explain(const denial_board *self, const char *plugin, error_text *message)
{
    error_text words = {""};
    if (list(self, true, &words))
        error_text_append(&words, ", which read = PATH in %s.conf allows", plugin);
    if (list(self, false, &words))
        error_text_append(&words, ", which only the daemon's --unconfined %s allows", plugin);
    if (!*words.chars)
        return;
    message->chars[ERROR_TEXT_SIZE - 1 - strlen(words.chars)] = '\0';
    error_text_append(message, "%s", words.chars + (*message->chars ? 0 : strlen("; ")));
    utf8_mend(message->chars, strlen(message->chars));
}

#include "channel/progress.h"

#include <string.h>

void progress_post(progress_board *self, const progress_note *note)
{
    uint32_t serial = atomic_load(&self->serial) & ~1U;
    if (!atomic_compare_exchange_strong(&self->serial, &serial, serial + 1))
        return;
    self->note = *note;
    atomic_store(&self->serial, serial + 2);
}

bool progress_read(progress_board *self, uint32_t *seen, progress_note *note)
{
    uint32_t serial = atomic_load(&self->serial);
    if (serial == *seen || serial % 2 == 1)
        return false;
    *note = self->note;
    atomic_thread_fence(memory_order_acquire);
    if (atomic_load(&self->serial) != serial)
        return false;
    *seen = serial;

    note->words.chars[ERROR_TEXT_SIZE - 1] = '\0';
    utf8_mend(note->words.chars, strlen(note->words.chars));
    if (note->fraction > 1)
        note->fraction = 1;
    else if (!(note->fraction >= 0)) /* NaN too */
        note->fraction = -1;
    return true;
}

/* The work that a job has saved: its best answer, its checkpoint and its log.
 *
 * A large one goes in pieces, over many rounds, so that other jobs' calls get in between. It is
 * written from its end, and the piece that starts at 0 makes it whole and deletes the one before.
 *
 * All that writes needs a transaction, and counts its bytes in the store's size. */
#pragma once

#include "store/sql/session.h"

/* Writes each piece whose tenure still lasts. */
void save_pieces(session *self, const pieces *all);

/* Leaves `into` empty if there is none whose mark is past `after`. */
void load_saved(session *self, int64_t row, saved_part part, int64_t after, saved_work *into);

/* Deletes a job's parts, from the first one up to `last`. */
void delete_saved(session *self, int64_t row, saved_part last);

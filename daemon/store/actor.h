/* The czmq actor on whose thread the database is used, so that the loop never waits for it. */
#pragma once

#include "base/config.h"
#include "store/round.h"

typedef struct store_actor store_actor;

/* Opens the store. It fails for a damaged file, one that another daemon has, and a newer schema.
 * After what may pass, such as a full disk or a server that is down, it succeeds with an empty
 * `store_id` and the reason in `why`. */
store_actor *store_actor_new(const config *settings, char store_id[STORE_ID_SIZE], error_text *why);

/* Starts the thread. Returns a descriptor that is readable when there may be something to receive.
 * It is edge-triggered, and sending can swallow the edge: receive after each send too. */
int store_actor_start(store_actor *self);

/* A round that is still out is cut short, and then belongs to the caller again. */
void store_actor_destroy(store_actor *self);

void store_actor_send(store_actor *self, store_round *round);

bool store_actor_has_input(store_actor *self);

/* Returns false if nothing has come. Otherwise `*round` is the round that was sent, or NULL if the
 * actor asks for one, because it has news. */
bool store_actor_receive(store_actor *self, store_round **round);

/* The pool of a plugin that is a race. It has no workers: it hands each job to a race (race.h), and
 * is described by whichever of its members serve at the moment.
 *
 * `pools` must find a plugin that has only a candidate, too. */
#pragma once

#include "pool/pool_finder.h"

/* Takes the place of a trial, for a candidate that is a race. */
void race_pool_try(pool *self, pool_finder pools);

/* Begins the waiting jobs whose turn has come, if the pool serves a race. */
void race_pool_begin_jobs(pool *self, pool_finder pools);

/* False for a race that no member could run now. */
bool race_pool_has_members(const pool *self, pool_finder pools);

/* Adds what the members say of themselves. The lists of formats and options must be from malloc,
 * and all that it adds is borrowed. */
void race_pool_describe(const pool *self, pool_finder pools, Puzzled__V1__PluginInfo *info);

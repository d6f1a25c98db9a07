/* A race owns one ordinary job for each of its members, in its client's share, and ends the
 * client's job with the first verdict, or else with the best answer. */
#pragma once

#include "pool/pool.h"

typedef struct race_member {
    const char *name;
    pool *pool;          /* NULL if it cannot take part */
    const char *absence; /* then why, as in "is not serving" */
} race_member;

/* Takes a waiting job of the race's pool. `input` is that job's, with the race's own defaults among
 * its options. Each member gets those that it declares. */
void race_begin(pool *of, job *waiting, const job_input *input, const race_member *members,
                size_t count);

/* NULL unless the plugin declares that option. */
const Puzzled__V1__OptionInfo *race_find_option(const Puzzled__V1__PluginInfo *plugin,
                                                const char *name);

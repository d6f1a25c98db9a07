/* Turns an order into the job that a plugin sees, holding it to the plugin's description. */
#pragma once

#include "channel/order.h"
#include "worker/vtable.h"

typedef struct intake {
    puzzled_outcome (*call)(const puzzled_job *job);
    puzzled_job job; /* points into the order; the caller adds host and max_output */
    const char *values[VTABLE_MAX_LIST]; /* of the plugin's options, in their order */
} intake;

/* Returns PUZZLED_OK, or else how the job ends, with `why` naming the choices. */
puzzled_outcome intake_read(intake *self, const vtable *table, const order *from, phrase *why);

/* NULL for an option that has no value or does not exist. */
const char *intake_option(const intake *self, const vtable *table, const char *name);

/* The output's format if the plugin does not name it. */
const char *intake_output_format(const intake *self, const vtable *table);

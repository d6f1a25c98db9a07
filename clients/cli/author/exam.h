/* The tests that test-plugin puts to a plugin that has loaded. Each returns whether it passed, and
 * otherwise fills in the finding. */
#pragma once

#include "finding.h"
#include "puzzled/v1/puzzled.pb-c.h"

typedef struct exam {
    puzzled_client *client;
    const Puzzled__V1__PluginInfo *plugin;
    const char *file;
    uint32_t timeout_ms;
    puzzled_client_reply *solved; /* the example's answer, or NULL */
} exam;

void exam_release(exam *self);

/* This one comes first: most others build on its answer. */
bool exam_example(exam *self, finding *found);

bool exam_repeat(exam *self, finding *found);
bool exam_check(exam *self, finding *found);
bool exam_generate(exam *self, finding *found);
bool exam_empty(exam *self, finding *found);
bool exam_cut_off(exam *self, finding *found);
bool exam_scrambled(exam *self, finding *found);

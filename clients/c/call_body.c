#include "call_body.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* Decoding can take 64 times the size of the bytes. */
    MAX_DECODED_BYTES = 256 << 20,
    MALLOC_OVERHEAD = 32,
};

static void *take_from_budget(void *context, size_t size)
{
    size_t *budget = context;
    if (size > *budget || *budget - size < MALLOC_OVERHEAD)
        return NULL;
    *budget -= size + MALLOC_OVERHEAD;
    return malloc(size);
}

static void give_back(void *context, void *memory)
{
    (void)context;
    free(memory);
}

static bool set_details(call_body *self, const puzzled_client_pair *details, size_t count)
{
    self->details = calloc(count + 1, sizeof *details);
    self->detail_count = count;
    if (self->details && details)
        memcpy(self->details, details, count * sizeof *details);
    return self->details != NULL;
}

static bool show_count(call_body *self, const char *key, uint64_t count)
{
    snprintf(self->number, sizeof self->number, "%" PRIu64, count);
    return set_details(self, &(puzzled_client_pair){key, self->number}, 1);
}

static bool show_plugins(call_body *self, const Puzzled__V1__ListPluginsReply *listing)
{
    if (!listing)
        return true;
    self->refused = calloc(listing->n_unused_files + 1, sizeof *self->refused);
    if (!self->refused || !set_details(self, NULL, listing->n_plugins))
        return false;
    for (size_t i = 0; i < listing->n_plugins; i++)
        self->details[i] =
            (puzzled_client_pair){listing->plugins[i]->name, listing->plugins[i]->version};
    for (size_t i = 0; i < listing->n_unused_files; i++) {
        const Puzzled__V1__UnusedFile *file = listing->unused_files[i];
        if (file->state == PUZZLED__V1__FILE_STATE__FILE_STATE_REFUSED)
            self->refused[self->refused_count++] =
                (puzzled_client_pair){file->plugin, file->reason};
    }
    return true;
}

static bool show_jobs(call_body *self, const Puzzled__V1__ListJobsReply *listing)
{
    self->tickets = (const char **)calloc(listing->n_jobs + 1, sizeof *self->tickets);
    if (!self->tickets)
        return false;
    for (size_t i = 0; i < listing->n_jobs; i++)
        if (*listing->jobs[i]->ticket)
            self->tickets[self->ticket_count++] = listing->jobs[i]->ticket;
    return show_count(self, "total", listing->total);
}

static bool show_job(call_body *self, const Puzzled__V1__JobInfo *job)
{
    /* In thousandths, since %f would follow the program's locale. */
    double fraction = job->progress ? job->progress->fraction : -1;
    int thousandths = fraction >= 1 ? 1000 : fraction >= 0 ? (int)(fraction * 1000) : -1000;
    snprintf(self->number, sizeof self->number, "%d.%03d", thousandths / 1000, thousandths % 1000);
    const puzzled_client_pair details[] = {
        {"state", job->state == PUZZLED__V1__JOB_STATE__JOB_STATE_RUNNING  ? "running"
                  : job->state == PUZZLED__V1__JOB_STATE__JOB_STATE_PAUSED ? "paused"
                                                                           : "waiting"},
        {"fraction", self->number},
        {"note", job->progress ? job->progress->note : ""},
    };
    return set_details(self, details, sizeof details / sizeof *details);
}

static bool show(call_body *self, Puzzled__V1__Reply__BodyCase body_case)
{
    const void *body = self->message;
    switch (body_case) {
    case PUZZLED__V1__REPLY__BODY_PING:
        return set_details(
            self,
            &(puzzled_client_pair){"version", ((const Puzzled__V1__PingReply *)body)->version}, 1);
    case PUZZLED__V1__REPLY__BODY_LIST_PLUGINS:
        return show_plugins(self, body);
    case PUZZLED__V1__REPLY__BODY_RELOAD:
        return show_plugins(self, ((const Puzzled__V1__ReloadReply *)body)->listing);
    case PUZZLED__V1__REPLY__BODY_LIST_JOBS:
        return show_jobs(self, body);
    case PUZZLED__V1__REPLY__BODY_KILL:
        return show_count(self, "count", ((const Puzzled__V1__KillReply *)body)->count);
    case PUZZLED__V1__REPLY__BODY_JOB:
        return show_job(self, body);
    default:
        return true;
    }
}

call_body *call_body_new(Puzzled__V1__Reply__BodyCase body_case, const uint8_t *bytes, size_t size)
{
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field(&puzzled__v1__reply__descriptor, body_case);
    call_body *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    size_t budget = MAX_DECODED_BYTES;
    ProtobufCAllocator allocator = {take_from_budget, give_back, &budget};
    self->message = protobuf_c_message_unpack(field->descriptor, &allocator, size, bytes);
    if (self->message && show(self, body_case))
        return self;
    call_body_destroy(self);
    return NULL;
}

void call_body_destroy(call_body *self)
{
    if (!self)
        return;
    protobuf_c_message_free_unpacked(self->message, NULL);
    free(self->details);
    free((void *)self->tickets);
    free(self->refused);
    free(self);
}

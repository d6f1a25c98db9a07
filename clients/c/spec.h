/* A spec is a request without its input, which is its puzzle, that one's name, its answer and its
 * seed. Jobs that differ in nothing else share one spec, which is checked and copied once. Only
 * they can share a batch. */
#pragma once

#include "daemon_info.h"
#include "failure.h"

enum {
    MAX_OPTIONS = 256, /* both as in puzzled.proto */
    MAX_FILES = 64,
    CACHED_SPECS = 16,
};

typedef struct spec {
    puzzled_client_request request; /* a deep copy, with zero in the fields that it does not use */
    size_t size;                    /* about what it takes on the wire */
    size_t file_bytes;              /* of the further inputs, which `size` leaves out */
    bool is_shared;                 /* a job that may go in a batch */
    size_t references;

    /* How quick its jobs have been. */
    bool is_timed;
    uint32_t mean_solve_ns;
    size_t sent_untimed;

    char store_id[STORE_ID_SIZE]; /* with detach: the store that may already have the job */
} spec;

/* The shared specs that were used last, latest first. */
typedef struct spec_cache {
    spec *recent[CACHED_SPECS];
} spec_cache;

/* Returns a reference to the request's spec, or NULL if no daemon would take the request. */
spec *spec_cache_get(spec_cache *self, const puzzled_client_request *given, failure *why);
void spec_cache_close(spec_cache *self);

/* NULL is allowed. */
void spec_release(spec *self);

/* Learns from a final reply to one of its jobs. */
void spec_note_reply(spec *self, const puzzled_client_reply *reply);

/* Whether its jobs are known to be so quick that a message for each would be much of their cost. */
bool spec_is_quick(const spec *self);

/* Whether its caller wants to hear from it before its end. */
static inline bool request_is_watched(const puzzled_client_request *request)
{
    return request->on_progress || request->on_answer || request->on_log;
}

/* Whether a plugin runs it, so that it has a timeout and can be cancelled. */
static inline bool kind_is_job(puzzled_client_kind kind)
{
    return kind == PUZZLED_CLIENT_SOLVE || kind == PUZZLED_CLIENT_CHECK ||
           kind == PUZZLED_CLIENT_GENERATE;
}

/* The socket between a worker and its monitor. The worker speaks when it has confined itself
 * and if it crashes, and each time waits until the monitor has acted. It also wakes a monitor that
 * dozes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The listener goes along. With Landlock it is sent twice, and first with the allow-list. */
typedef struct worker_hello {
    bool is_measured;  /* false under AddressSanitizer, whose own memory would count */
    bool has_children; /* it may start programs */
    bool is_resident;  /* one of them runs between jobs too */
    bool has_landlock;
} worker_hello;

enum { CRASH_MAX_FRAMES = 64 };

typedef struct crash_note {
    int32_t signal;
    uint32_t frame_count;
    uint64_t overflowed_stack;         /* the stack's size if that is what ran out, or else 0 */
    uint64_t job_offset;               /* of the running job among the records, if it lies there */
    uint64_t frames[CRASH_MAX_FRAMES]; /* an address inside each call, innermost first */
} crash_note;

/* The worker's side, which is safe in a signal handler. `fd` goes along unless it is -1. Returns
 * false if the monitor is gone, or does not answer within `patience_ms` (-1: without end). */
bool monitor_link_tell(const void *message, size_t size, int fd, int patience_ms);
/* Sends a message that the monitor takes for junk, and does not answer. */
void monitor_link_wake(void);

typedef enum { LINK_MESSAGE, LINK_JUNK, LINK_CLOSED } link_event;

/* The monitor's side. A message of another size is junk. `*fd` becomes the descriptor that came
 * along, or -1; with NULL any such descriptor is dropped. */
link_event monitor_link_receive(void *message, size_t size, int *fd);
void monitor_link_answer(void);

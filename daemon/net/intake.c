#include "net/intake.h"

#include "net/descriptor_limit.h"
#include "net/zmtp2.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

/* libzmq reads the body of a large frame straight into its place. All else it reads into a buffer
 * of BUFFER_SIZE, where two bytes can make a frame that takes 64. A frame that stays in that buffer
 * keeps it all, with its bookkeeping, and the next read gets a new one. */
enum { BUFFER_SIZE = 8192, BUFFER_WEIGHT = 20 * 1024, BYTE_WEIGHT = 32 };

static struct {
    _Atomic size_t charge;
    const void *buffer; /* of the last read */
} connections[DESCRIPTOR_LIMIT];

static _Thread_local bool is_io_thread;
static size_t most;
static int bell = -1;
static _Atomic bool is_stopped;
static _Atomic uint64_t drains, cuts;

int intake_open(size_t bound)
{
    most = bound;
    is_stopped = false;
    return bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
}

void intake_stop(void)
{
    is_stopped = true;
}

void intake_accepted(int fd)
{
    is_io_thread = true;
    intake_taken(fd);
    zmtp2_accepted(fd);
}

void intake_taken(int fd)
{
    if (fd >= 0 && fd < DESCRIPTOR_LIMIT)
        atomic_store_explicit(&connections[fd].charge, 0, memory_order_relaxed);
}

void intake_drained(void)
{
    drains++;
}

uint64_t intake_take_cuts(void)
{
    eventfd_t rings;
    eventfd_read(bell, &rings);
    return atomic_exchange(&cuts, 0);
}

/* It takes two drains, since the first may have looked before the last message was there. */
static bool stays_past_bound(int fd)
{
    for (uint64_t enough = drains + 2; connections[fd].charge > most; usleep(100)) {
        if (drains >= enough || is_stopped)
            return connections[fd].charge > most;
        eventfd_write(bell, 1);
    }
    return false;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
__attribute__((used, visibility("default"))) ssize_t recv(int fd, void *buffer, size_t size,
                                                          int flags)
{
    if (!is_io_thread || fd < 0 || fd >= DESCRIPTOR_LIMIT)
        return recvfrom(fd, buffer, size, flags, NULL, NULL);
    if (stays_past_bound(fd)) {
        intake_taken(fd);
        cuts++;
        eventfd_write(bell, 1);
        errno = ECONNRESET;
        return -1;
    }
    ssize_t count = zmtp2_receive(fd, buffer, size, flags);
    if (count <= 0)
        return count;
    size_t charge = (size_t)count;
    if (size <= BUFFER_SIZE) {
        charge = charge * BYTE_WEIGHT + (buffer == connections[fd].buffer ? 0 : BUFFER_WEIGHT);
        connections[fd].buffer = buffer;
    }
    connections[fd].charge += charge;
    return count;
}

#include "net/descriptors.h"

#include "net/descriptor_limit.h"
#include "net/intake.h"
#include "net/socket_user.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_RESERVE = 4096, ROTATION = 4000 };

/* A refused peer dials again within this time. */
#define SHORTAGE_LASTS SECOND

static _Atomic uint64_t refusals;
static _Atomic nanos short_until;
static _Atomic uid_t users[DESCRIPTOR_LIMIT]; /* each plus one, so that 0 is none */

static int limit_now(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    return (int)MIN(limit.rlim_cur, DESCRIPTOR_LIMIT);
}

static int first_for_connections(int limit)
{
    return MIN(limit / 4, MAX_RESERVE);
}

/* Once there are threads, each growth of the kernel's table stalls the process for milliseconds. */
void descriptors_prepare(void)
{
    int limit = limit_now();
    close(fcntl(STDERR_FILENO, F_DUPFD, MIN(first_for_connections(limit) + ROTATION, limit - 1)));
}

/* Only libzmq's one I/O thread comes here. Returns -1 if no number is left. */
static int renumber(int fd)
{
    static int turn;
    int limit = limit_now(), first = first_for_connections(limit);
    int moved = fcntl(fd, F_DUPFD_CLOEXEC, first + turn);
    if (moved < 0)
        moved = fcntl(fd, F_DUPFD_CLOEXEC, first);
    if (moved >= limit) {
        close(moved);
        moved = -1;
    }
    turn = moved < 0 || moved + 1 - first >= ROTATION ? 0 : moved + 1 - first;
    close(fd);
    return moved;
}

static int welcome(int fd)
{
    uid_t user;
    users[fd] = socket_user(fd, &user) ? user + 1 : 0;
    intake_accepted(fd);
    return fd;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
__attribute__((used, visibility("default"))) int accept4(int listener, __SOCKADDR_ARG address,
                                                         socklen_t *length, int flags)
{
    int fd = (int)syscall(SYS_accept4, listener, address.__sockaddr__, length, flags);
    /* The main thread accepts only for the metrics page, which must answer in a shortage too. */
    if (gettid() == getpid() || (fd < 0 && errno == EAGAIN))
        return fd;
    if (fd < 0 && errno != ECONNABORTED)
        usleep(1000); /* the peer is still waiting, so libzmq will call again at once */
    else if (fd < 0)
        return fd;
    else if ((fd = renumber(fd)) >= 0)
        return welcome(fd);
    else
        refusals++;
    short_until = clock_now() + SHORTAGE_LASTS;
    errno = ECONNABORTED;
    return -1;
}

bool descriptors_user(int fd, uid_t *user)
{
    uid_t known = fd >= 0 && fd < DESCRIPTOR_LIMIT ? users[fd] : 0;
    *user = known - 1;
    return known != 0;
}

void descriptors_forget(int fd)
{
    if (fd >= 0 && fd < DESCRIPTOR_LIMIT)
        users[fd] = 0;
}

uint64_t descriptors_refusals(void)
{
    return refusals;
}

bool descriptors_are_short(nanos now)
{
    return now < short_until;
}

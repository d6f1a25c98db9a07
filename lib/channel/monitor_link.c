#include "channel/monitor_link.h"

#include "channel/channel.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

typedef union fd_carrier {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
} fd_carrier;

bool monitor_link_tell(const void *message, size_t size, int fd, int patience_ms)
{
    fd_carrier carrier = {.bytes = {0}};
    struct iovec body = {(void *)message, size};
    struct msghdr packet = {.msg_iov = &body, .msg_iovlen = 1};
    if (fd >= 0) {
        carrier.header.cmsg_len = CMSG_LEN(sizeof fd);
        carrier.header.cmsg_level = SOL_SOCKET;
        carrier.header.cmsg_type = SCM_RIGHTS;
        memcpy(carrier.bytes + CMSG_LEN(0), &fd, sizeof fd);
        packet.msg_control = &carrier;
        packet.msg_controllen = sizeof carrier;
    }
    char answer;
    struct pollfd link = {CHANNEL_MONITOR_FD, POLLIN};
    return sendmsg(link.fd, &packet, MSG_NOSIGNAL) >= 0 &&
           TEMP_FAILURE_RETRY(poll(&link, 1, patience_ms)) == 1 &&
           recv(link.fd, &answer, 1, 0) == 1;
}

void monitor_link_wake(void)
{
    send(CHANNEL_MONITOR_FD, "", 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

link_event monitor_link_receive(void *message, size_t size, int *fd)
{
    fd_carrier carrier = {.bytes = {0}};
    struct iovec body = {message, size};
    struct msghdr packet = {.msg_iov = &body,
                            .msg_iovlen = 1,
                            .msg_control = fd ? &carrier : NULL,
                            .msg_controllen = fd ? sizeof carrier : 0};
    ssize_t received = recvmsg(CHANNEL_MONITOR_FD, &packet, MSG_TRUNC);
    if (received <= 0)
        return LINK_CLOSED;
    if (fd)
        *fd = -1;
    if (fd && packet.msg_controllen > 0)
        memcpy(fd, carrier.bytes + CMSG_LEN(0), sizeof *fd);
    return (size_t)received == size && !(packet.msg_flags & MSG_CTRUNC) ? LINK_MESSAGE : LINK_JUNK;
}

void monitor_link_answer(void)
{
    send(CHANNEL_MONITOR_FD, "", 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

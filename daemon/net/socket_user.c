#include "net/socket_user.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

typedef union address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} address;

static void describe(const address *end, __be16 *port, __be32 host[4])
{
    if (end->any.sa_family == AF_INET) {
        *port = end->v4.sin_port;
        host[0] = end->v4.sin_addr.s_addr;
    } else {
        *port = end->v6.sin6_port;
        memcpy(host, &end->v6.sin6_addr, sizeof end->v6.sin6_addr);
    }
}

/* Asks the kernel, as `ss` does, for the socket that leads from `far` to `near`. */
static bool tcp_user(const address *near, const address *far, uid_t *user)
{
    struct {
        struct nlmsghdr head;
        struct inet_diag_req_v2 body;
    } question = {
        {.nlmsg_len = sizeof question,
         .nlmsg_type = SOCK_DIAG_BY_FAMILY,
         .nlmsg_flags = NLM_F_REQUEST},
        {.sdiag_family = (uint8_t)far->any.sa_family,
         .sdiag_protocol = IPPROTO_TCP,
         .id.idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}},
    };
    struct {
        struct nlmsghdr head;
        struct inet_diag_msg body;
    } answer;
    struct inet_diag_sockid *id = &question.body.id;
    describe(far, &id->idiag_sport, id->idiag_src);
    describe(near, &id->idiag_dport, id->idiag_dst);

    int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_SOCK_DIAG);
    if (kernel < 0)
        return false;
    bool has_answer = write(kernel, &question, sizeof question) == sizeof question &&
                      read(kernel, &answer, sizeof answer) == sizeof answer &&
                      answer.head.nlmsg_type == SOCK_DIAG_BY_FAMILY;
    close(kernel);
    /* A socket that has been closed has no inode, and is said to be root's. And where no connection
     * matches, the kernel gives a listener on that port. */
    if (!has_answer || answer.body.idiag_inode == 0 ||
        answer.body.id.idiag_dport != id->idiag_dport)
        return false;
    *user = answer.body.idiag_uid;
    return true;
}

bool socket_user(int fd, uid_t *user)
{
    address near = {0}, far = {0};
    socklen_t near_size = sizeof near, far_size = sizeof far;
    if (getsockname(fd, &near.any, &near_size) != 0 || getpeername(fd, &far.any, &far_size) != 0)
        return false;
    if (near.any.sa_family != AF_UNIX)
        return tcp_user(&near, &far, user);
    struct ucred process;
    socklen_t size = sizeof process;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &process, &size) != 0)
        return false;
    *user = process.uid;
    return true;
}

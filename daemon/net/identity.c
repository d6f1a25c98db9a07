#include "net/identity.h"

#include "base/error_text.h"
#include "net/descriptors.h"
#include "net/endpoint.h"

#include <netdb.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static bool name_process(peer *who)
{
    struct ucred process;
    socklen_t length = sizeof process;
    return getsockopt(who->fd, SOL_SOCKET, SO_PEERCRED, &process, &length) == 0 &&
           snprintf(who->name, sizeof who->name, "pid:%d", process.pid) > 0;
}

static bool name_socket(peer *who)
{
    struct sockaddr_storage far = {0};
    socklen_t length = sizeof far;
    char host[64], port[8];
    if (getpeername(who->fd, (struct sockaddr *)&far, &length) != 0)
        return false;
    if (far.ss_family == AF_UNIX)
        return name_process(who);
    if (getnameinfo((struct sockaddr *)&far, length, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        return false;
    snprintf(who->name, sizeof who->name, far.ss_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host,
             port);
    if (!endpoint_is_loopback(who->name))
        snprintf(who->identity, sizeof who->identity, "%s", host);
    return true;
}

void identify(peer *who, const char *address)
{
    if (!name_socket(who)) {
        snprintf(who->name, sizeof who->name, "%s", address ? address : "unknown");
        utf8_mend(who->name, strlen(who->name)); /* a peer can supply one where libzmq has none */
        /* So that name proves nothing, and must not be taken for another's identity. */
        snprintf(who->identity, sizeof who->identity, "closed:%d", who->fd);
    }
    uid_t user;
    if (descriptors_user(who->fd, &user)) {
        snprintf(who->identity, sizeof who->identity, "uid:%u", user);
        who->is_admin = user == 0 || user == geteuid();
    } else if (!*who->identity) {
        snprintf(who->identity, sizeof who->identity, "%s", who->name);
    }
}

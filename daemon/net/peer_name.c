#include "net/peer_name.h"

#include "base/error_text.h"

#include <netdb.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

static bool name_process(int fd, char *name, size_t size)
{
    struct ucred process;
    socklen_t length = sizeof process;
    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &process, &length) == 0 &&
           snprintf(name, size, "pid:%d", process.pid) > 0;
}

static bool name_socket(int fd, char *name, size_t size)
{
    struct sockaddr_storage peer = {0};
    socklen_t length = sizeof peer;
    char host[64], port[8];
    if (getpeername(fd, (struct sockaddr *)&peer, &length) != 0)
        return false;
    if (peer.ss_family == AF_UNIX)
        return name_process(fd, name, size);
    return getnameinfo((struct sockaddr *)&peer, length, host, sizeof host, port, sizeof port,
                       NI_NUMERICHOST | NI_NUMERICSERV) == 0 &&
           snprintf(name, size, peer.ss_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port) > 0;
}

void peer_name(int fd, const char *address, char *name, size_t size)
{
    if (name_socket(fd, name, size))
        return;
    snprintf(name, size, "%s", address ? address : "unknown");
    utf8_mend(name, strlen(name)); /* a peer can supply one where libzmq has none */
}

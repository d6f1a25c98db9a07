#include "net/endpoint.h"

#include "base/amount.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>
#include <zmq.h>

enum { MAX_IPC_PATH = sizeof((struct sockaddr_un){0}).sun_path - 1 };

static const char *after(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0 ? string + strlen(prefix) : NULL;
}

const char *endpoint_file(const char *endpoint)
{
    const char *path = after(endpoint, "ipc://");
    return path && *path != '@' ? path : NULL;
}

ino_t endpoint_inode(const char *endpoint)
{
    const char *path = endpoint_file(endpoint);
    struct stat file;
    return path && lstat(path, &file) == 0 ? file.st_ino : 0;
}

bool endpoint_is_loopback(const char *host_and_port)
{
    char host[64];
    struct in_addr address;
    snprintf(host, sizeof host, "%.*s", (int)(strrchr(host_and_port, ':') - host_and_port),
             host_and_port);
    if (inet_pton(AF_INET, host, &address) == 1)
        return ntohl(address.s_addr) >> 24 == 127;
    return strcmp(host, "localhost") == 0 || strcmp(host, "[::1]") == 0;
}

/* libzmq would take port 70000 for 4464, and "80x" for 80. */
static bool has_port(const char *host_and_port)
{
    const char *colon = strrchr(host_and_port, ':');
    uint64_t port;
    return colon &&
           (strcmp(colon, ":*") == 0 || (parse_count(colon + 1, 10, &port) && port <= 65535));
}

bool endpoint_check(const char *endpoint, bool may_be_open, error_text *why)
{
    const char *tcp = after(endpoint, "tcp://"), *ipc = after(endpoint, "ipc://");
    if (tcp ? !has_port(tcp) : !ipc || !*ipc || *ipc == '*')
        return refuse(why, "\"%s\" is not an endpoint; write tcp://HOST:PORT or ipc://PATH",
                      endpoint);
    if (ipc && strlen(ipc) > MAX_IPC_PATH)
        return refuse(why, "the path in %s is longer than %d bytes", endpoint, MAX_IPC_PATH);
    /* An abstract socket, ipc://@NAME, has no owner and no mode. */
    if (may_be_open || (tcp ? endpoint_is_loopback(tcp) : endpoint_file(endpoint) != NULL))
        return true;
    return refuse(why,
                  "%s is open to strangers; give --key and --authorized-keys (see puzzlectl "
                  "keygen), or --insecure",
                  endpoint);
}

static bool check_vacant(const char *path, error_text *why)
{
    struct stat file;
    if (lstat(path, &file) != 0)
        return true;
    if (!S_ISSOCK(file.st_mode))
        return refuse(why, "%s exists and is not a socket; choose another path", path);

    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    bool is_stale = connect(probe, (const struct sockaddr *)&address, sizeof address) != 0 &&
                    errno == ECONNREFUSED;
    close(probe);
    return is_stale || refuse(why, "%s is in use by another program; choose another path", path);
}

static void allow_ipv6(void *socket, const char *endpoint)
{
    int wanted = strchr(endpoint, '[') != NULL;
    zmq_setsockopt(socket, ZMQ_IPV6, &wanted, sizeof wanted);
}

static bool bind_now(void *socket, const char *endpoint, error_text *why)
{
    allow_ipv6(socket, endpoint);
    return zmq_bind(socket, endpoint) == 0 ||
           refuse(why, "cannot listen on %s: %s", endpoint, zmq_strerror(errno));
}

/* libzmq deletes whatever is at the path. The lock keeps two daemons from both finding it vacant,
 * and is on the folder so as to leave no file behind. */
static bool bind_file(void *socket, const char *endpoint, mode_t mode, error_text *why)
{
    char folder[MAX_IPC_PATH + 1];
    snprintf(folder, sizeof folder, "%s", endpoint_file(endpoint));
    int lock = open(dirname(folder), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock < 0)
        return refuse(why, "cannot listen on %s: %s", endpoint, strerror(errno));
    flock(lock, LOCK_EX);
    mode_t usual = umask(~mode & 0777);
    bool bound = check_vacant(endpoint_file(endpoint), why) && bind_now(socket, endpoint, why);
    umask(usual);
    close(lock);
    return bound;
}

bool endpoint_bind(void *socket, const char *endpoint, mode_t ipc_mode, error_text *why)
{
    if (endpoint_file(endpoint))
        return bind_file(socket, endpoint, ipc_mode, why);
    const char *port = after(endpoint, "tcp://localhost:");
    if (!port)
        return bind_now(socket, endpoint, why);
    /* libzmq resolves names only to connect. */
    char numeric[64];
    snprintf(numeric, sizeof numeric, "tcp://127.0.0.1:%s", port);
    return bind_now(socket, numeric, why);
}

bool endpoint_connect(void *socket, const char *endpoint, error_text *why)
{
    allow_ipv6(socket, endpoint);
    return zmq_connect(socket, endpoint) == 0 ||
           refuse(why, "cannot connect to %s: %s", endpoint, zmq_strerror(errno));
}

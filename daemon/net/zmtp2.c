#include "net/zmtp2.h"

#include "net/descriptor_limit.h"

#include <errno.h>
#include <sodium.h>
#include <stdbool.h>
#include <string.h>
#include <sys/socket.h>

enum { GREETING_SIZE = 12, REVISION_PLACE = 10, REVISION_OF_ZMTP_2 = 1 };

typedef struct {
    uint64_t fd, secret; /* since other peers choose their own routing ids */
} routing_name;

static struct {
    uint8_t unread; /* of the greeting */
    bool awaits_name;
    _Atomic uint64_t secret;
} connections[DESCRIPTOR_LIMIT];

void zmtp2_accepted(int fd)
{
    connections[fd].unread = GREETING_SIZE;
    connections[fd].awaits_name = false;
    connections[fd].secret = 0;
}

/* The routing id is the first frame after the greeting: its flags, its size, and its bytes. */
static ssize_t replace_name(int fd, uint8_t *buffer, size_t size)
{
    ssize_t count = recvfrom(fd, buffer, size, MSG_PEEK, NULL, NULL);
    if (count <= 0)
        return count;
    routing_name name = {(uint64_t)fd};
    if (count < 2 || buffer[0] != 0 || count < 2 + buffer[1] || size < 2 + sizeof name) {
        errno = ECONNRESET;
        return -1;
    }
    recvfrom(fd, buffer, 2 + buffer[1], 0, NULL, NULL);
    randombytes_buf(&name.secret, sizeof name.secret);
    connections[fd].secret = name.secret;
    connections[fd].awaits_name = false;
    buffer[1] = sizeof name;
    memcpy(buffer + 2, &name, sizeof name);
    return 2 + sizeof name;
}

ssize_t zmtp2_receive(int fd, void *buffer, size_t size, int flags)
{
    uint8_t *bytes = buffer, *unread = &connections[fd].unread;
    if (connections[fd].awaits_name && *unread == 0)
        return replace_name(fd, bytes, size);
    ssize_t count = recvfrom(fd, buffer, size, flags, NULL, NULL);
    for (ssize_t i = 0; *unread > 0 && i < count; i++, --*unread)
        if (*unread == GREETING_SIZE - REVISION_PLACE)
            connections[fd].awaits_name = bytes[i] == REVISION_OF_ZMTP_2;
    return count;
}

int zmtp2_descriptor(const void *routing_id, size_t size)
{
    routing_name name = {0};
    if (size == sizeof name)
        memcpy(&name, routing_id, size);
    return name.secret && name.fd < DESCRIPTOR_LIMIT && name.secret == connections[name.fd].secret
               ? (int)name.fd
               : -1;
}

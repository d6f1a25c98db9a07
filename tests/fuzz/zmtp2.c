/* An input is what a peer sends, from its greeting on. libzmq must get it unchanged, but for the
 * routing id of a ZMTP 2 peer, which must then name that connection. */
#include "net/zmtp2.h"
#include "require.h"

#include <sys/socket.h>
#include <unistd.h>

enum { MAX_SIZE = 1024, GREETING_SIZE = 12, REVISION_PLACE = 10, NAME_SIZE = 16 };

/* Reads as libzmq does: the greeting by itself, and then all that there is. */
static size_t receive_all(int fd, uint8_t *bytes)
{
    for (size_t size = 0;;) {
        size_t room = size < GREETING_SIZE ? GREETING_SIZE - size : MAX_SIZE;
        ssize_t count = zmtp2_receive(fd, bytes + size, room, 0);
        if (count <= 0)
            return size;
        size += (size_t)count;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int ends[2];
    if (size > MAX_SIZE)
        return 0;
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    REQUIRE(write(ends[1], data, size) == (ssize_t)size && close(ends[1]) == 0);
    zmtp2_accepted(ends[0]);
    uint8_t got[3 * MAX_SIZE];
    size_t got_size = receive_all(ends[0], got);
    close(ends[0]);
    REQUIRE(zmtp2_descriptor(data, size) == -1);

    if (size <= GREETING_SIZE || data[REVISION_PLACE] != 1) {
        REQUIRE(got_size == size && memcmp(got, data, size) == 0);
        return 0;
    }
    const uint8_t *frame = data + GREETING_SIZE, *name = got + GREETING_SIZE + 2;
    size_t left = size - GREETING_SIZE;
    if (left < 2 || frame[0] != 0 || left - 2 < frame[1]) {
        REQUIRE(got_size == GREETING_SIZE);
        return 0;
    }
    left -= 2 + frame[1];
    REQUIRE(got_size == GREETING_SIZE + 2 + NAME_SIZE + left && name[-1] == NAME_SIZE);
    REQUIRE(zmtp2_descriptor(name, NAME_SIZE) == ends[0]);
    REQUIRE(memcmp(name + NAME_SIZE, data + size - left, left) == 0);
    return 0;
}

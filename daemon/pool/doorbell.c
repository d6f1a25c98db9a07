#include "pool/doorbell.h"

#include <errno.h>
#include <puzzled/plugin.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/socket.h>

/* One turn of the loop reads at most so many bytes at once, and so many times. */
enum { SLICE = 256 * 1024, READS = 32 };

void doorbell_close(doorbell *self)
{
    loop_drop(self->loop, &self->socket);
    blob_let_go(self->bytes);
    self->bytes = NULL;
}

void doorbell_send(doorbell *self, const void *bytes, size_t size)
{
    if (send(self->socket.fd, bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL) != (ssize_t)size)
        doorbell_close(self);
}

static bool is_sound(const doorbell *self, parcel_label label)
{
    if (label.kind == PARCEL_ANSWER)
        return label.size <= self->max_answer;
    if (label.kind == PARCEL_CHECKPOINT)
        return label.size <= PUZZLED_MAX_CHECKPOINT;
    return (label.kind == PARCEL_RING || label.kind == PARCEL_NEXT_PIECE) && label.size == 0;
}

/* Goes on from a whole label or a whole parcel. False if the doorbell must be given up. */
static bool advance(doorbell *self)
{
    parcel_label label = self->label;
    self->filled = 0;
    if (!self->bytes && !is_sound(self, label))
        return false;
    if (label.kind == PARCEL_RING)
        return true;
    if (!self->bytes) {
        self->bytes = blob_new(label.size);
        if (!self->bytes || label.size > 0)
            return self->bytes != NULL;
    }
    blob *whole = self->bytes;
    self->bytes = NULL;
    bool is_taken = self->on_parcel(self, label, whole);
    blob_let_go(whole);
    return is_taken;
}

/* Returns how many bytes it has read. */
static size_t read_once(doorbell *self)
{
    if (!doorbell_is_open(self))
        return 0;
    char *into = self->bytes ? self->bytes->bytes : (char *)&self->label;
    size_t size = self->bytes ? self->bytes->size : sizeof self->label;
    ssize_t got =
        recv(self->socket.fd, into + self->filled, MIN(size - self->filled, SLICE), MSG_DONTWAIT);
    if (got < 0 && errno == EAGAIN)
        return 0;
    if (got <= 0 || ((self->filled += (size_t)got) == size && !advance(self))) {
        doorbell_close(self);
        return 0;
    }
    return (size_t)got;
}

void doorbell_read(doorbell *self)
{
    for (size_t reads = 0, total = 0, got; reads < READS && total < SLICE; reads++, total += got)
        if ((got = read_once(self)) == 0 || self->label.kind == PARCEL_RING)
            return;
}

void doorbell_drain(doorbell *self)
{
    int unread = 0;
    if (doorbell_is_open(self))
        ioctl(self->socket.fd, FIONREAD, &unread);
    for (size_t total = 0, got; total < (size_t)unread; total += got)
        if ((got = read_once(self)) == 0)
            return;
}

#include "channel/parcel.h"

#include "channel/channel.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

static bool send_all(const char *bytes, size_t size)
{
    for (ssize_t sent; size > 0; bytes += sent, size -= (size_t)sent)
        if ((sent = TEMP_FAILURE_RETRY(send(CHANNEL_DOORBELL_FD, bytes, size, MSG_NOSIGNAL))) < 0)
            return false;
    return true;
}

bool parcel_send(parcel_label label, const void *bytes)
{
    return send_all((const char *)&label, sizeof label) && send_all(bytes, label.size);
}

static bool receive_all(char *to, size_t size)
{
    for (ssize_t got; size > 0; to += got, size -= (size_t)got)
        if ((got = TEMP_FAILURE_RETRY(read(CHANNEL_DOORBELL_FD, to, size))) <= 0)
            return false;
    return true;
}

bool parcel_fetch_checkpoint(uint32_t job, char *to, size_t size)
{
    for (size_t at = 0; at < size; at += PARCEL_PIECE)
        if (!parcel_send((parcel_label){PARCEL_NEXT_PIECE, job}, NULL) ||
            !receive_all(to + at, MIN(size - at, PARCEL_PIECE)))
            return false;
    return true;
}

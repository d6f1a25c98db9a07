#include "stored.h"

#include "figures.h"

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { WINDOW = 4096 };

server stored_start(const database *db, const char *flag)
{
    server self = server_start_with((const char *[]){db->flag, flag, NULL});
    Puzzled__V1__ListPluginsRequest list = PUZZLED__V1__LIST_PLUGINS_REQUEST__INIT;
    stored_send(&self, pack_request(1, PUZZLED__V1__REQUEST__CALL_LIST_PLUGINS, &list));
    puzzled__v1__reply__free_unpacked(server_receive(&self), NULL);
    return self;
}

/* Two messages that are joined read as one with the fields of both. */
packed pack_detach(uint64_t id, ProtobufCBinaryData board, const char *goal)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    char key[64];
    snprintf(key, sizeof key, "%012" PRIx64 "%08x%08x%08x%08x",
             (uint64_t)(now.tv_sec * 1000 + now.tv_nsec / 1000000), arc4random(), arc4random(),
             arc4random(), arc4random());
    Puzzled__V1__Request more = PUZZLED__V1__REQUEST__INIT;
    more.detach = true;
    more.idempotency_key = key;

    packed job = pack_solve(id, "lightsoff", board, goal);
    job.data = realloc(job.data, job.len + puzzled__v1__request__get_packed_size(&more));
    if (!job.data)
        errx(1, "out of memory");
    job.len += puzzled__v1__request__pack(&more, job.data + job.len);
    return job;
}

packed pack_fetch(uint64_t id, const ticket *of)
{
    Puzzled__V1__FetchRequest fetch = PUZZLED__V1__FETCH_REQUEST__INIT;
    fetch.ticket = (char *)of->text;
    fetch.wait_ms = 30 * 1000;
    return pack_request(id, PUZZLED__V1__REQUEST__CALL_FETCH, &fetch);
}

void stored_send(server *to, packed request)
{
    server_send(to, request);
    free(request.data);
}

void stored_receive_ticket(server *from, ticket *tickets)
{
    Puzzled__V1__Reply *reply = server_receive(from);
    snprintf(tickets[reply->id].text, sizeof tickets->text, "%s", reply->ticket);
    puzzled__v1__reply__free_unpacked(reply, NULL);
}

stream stream_new(size_t count)
{
    stream self = {count, boards_take(count), allocate(count, sizeof(packed)),
                   allocate(count, sizeof(ticket))};
    for (size_t i = 0; i < count; i++) {
        uint8_t board[BOARD_TEXT_SIZE];
        board_write(self.first_board + (uint32_t)i, board);
        self.requests[i] = pack_detach(i, (ProtobufCBinaryData){sizeof board, board}, "fewest");
    }
    return self;
}

void stream_store(stream *self, server *to)
{
    for (size_t sent = 0, received = 0; received < self->count; received++) {
        for (; sent < self->count && sent - received < WINDOW; sent++)
            stored_send(to, self->requests[sent]);
        stored_receive_ticket(to, self->tickets);
    }
}

void stream_finish(stream *self, server *from)
{
    for (size_t sent = 0, received = 0; received < self->count; received++) {
        for (; sent < self->count && sent - received < WINDOW; sent++)
            stored_send(from, pack_fetch(sent, &self->tickets[sent]));
        Puzzled__V1__Reply *reply = server_receive(from);
        if (!board_is_solved(self->first_board + (uint32_t)reply->id, reply->result->data.data,
                             reply->result->data.len))
            errx(1, "a stored job has a wrong answer");
        puzzled__v1__reply__free_unpacked(reply, NULL);
    }
    free(self->requests);
    free(self->tickets);
}

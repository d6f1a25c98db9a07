#include "batches.h"

#include "figures.h"
#include "zeromq.h"

#include <err.h>
#include <jansson.h>
#include <puzzled/client.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zmq.h>

typedef struct board_text {
    uint8_t bytes[BOARD_TEXT_SIZE];
} board_text;

static board_text *make_boards(uint32_t first, size_t count)
{
    board_text *boards = allocate(count, sizeof *boards);
    for (size_t i = 0; i < count; i++)
        board_write(first + (uint32_t)i, boards[i].bytes);
    return boards;
}

static void require_solved(uint32_t board, const void *answer, size_t size)
{
    if (!board_is_solved(board, answer, size))
        errx(1, "the answer to board %u is wrong or missing", board);
}

static packed pack_batch(uint64_t id, board_text *boards, size_t count)
{
    Puzzled__V1__SolveRequest solve = PUZZLED__V1__SOLVE_REQUEST__INIT;
    solve.plugin = "lightsoff";
    Puzzled__V1__BatchRequest batch = PUZZLED__V1__BATCH_REQUEST__INIT;
    batch.call_case = PUZZLED__V1__BATCH_REQUEST__CALL_SOLVE;
    batch.solve = &solve;
    batch.n_puzzles = count;
    batch.puzzles = allocate(count, sizeof *batch.puzzles);
    for (size_t i = 0; i < count; i++)
        batch.puzzles[i] = (ProtobufCBinaryData){BOARD_TEXT_SIZE, boards[i].bytes};
    packed request = pack_request(id, PUZZLED__V1__REQUEST__CALL_BATCH, &batch);
    free(batch.puzzles);
    return request;
}

/* Returns the batch's number. */
static uint64_t check_batch(zmq_msg_t *frame, uint32_t first, size_t size)
{
    Puzzled__V1__Reply *reply =
        puzzled__v1__reply__unpack(NULL, zmq_msg_size(frame), zmq_msg_data(frame));
    if (!reply || reply->status != PUZZLED__V1__STATUS__STATUS_OK || reply->batch->n_items != size)
        errx(1, "a batch failed: %s", reply ? reply->message : "its reply is garbled");
    uint64_t number = reply->id;
    for (size_t i = 0; i < size; i++) {
        const Puzzled__V1__Result *result = reply->batch->items[i]->result;
        require_solved(first + (uint32_t)(number * size + i), result ? result->data.data : NULL,
                       result ? result->data.len : 0);
    }
    puzzled__v1__reply__free_unpacked(reply, NULL);
    zmq_msg_close(frame);
    return number;
}

static uint64_t check_echo(zmq_msg_t *frame, packed sent, uint64_t number)
{
    if (zmq_msg_size(frame) != sent.len || memcmp(zmq_msg_data(frame), sent.data, sent.len) != 0)
        errx(1, "the echo of a batch differs");
    zmq_msg_close(frame);
    return number;
}

double measure_batches(size_t count, size_t size, size_t window, bool is_echo)
{
    size_t warm_up = LOAD_WARM_UP / size + 1, batches = warm_up + count / size;
    uint32_t first = boards_take(batches * size);
    board_text *boards = make_boards(first, batches * size);
    packed *requests = allocate(batches, sizeof *requests);
    zmq_msg_t *replies = allocate(batches, sizeof *replies);
    for (size_t i = 0; i < batches; i++)
        requests[i] = pack_batch(i, boards + i * size, size);

    server daemon = is_echo ? server_start_echo() : server_start_puzzled(NULL);
    double started = 0;
    for (size_t sent = 0, received = 0; received < batches;) {
        while (sent < batches && sent - received < window)
            server_send(&daemon, requests[sent++]);
        server_receive_frame(&daemon, &replies[received]);
        if (++received == warm_up)
            started = seconds_now();
    }
    double elapsed = seconds_now() - started;

    for (size_t i = 0; i < batches; i++) {
        uint64_t number = is_echo ? check_echo(&replies[i], requests[i], i)
                                  : check_batch(&replies[i], first, size);
        packed *answered = &requests[number % batches];
        if (!answered->data)
            errx(1, "a batch was answered twice");
        free(answered->data);
        answered->data = NULL;
    }
    server_stop(&daemon);
    free(replies);
    free(requests);
    free(boards);
    return (double)((batches - warm_up) * size) / elapsed;
}

/* Each answer takes the place of its board. */
static double stream_boards(puzzled_client *client, board_text *boards, size_t count)
{
    puzzled_client_request request = {
        .struct_size = sizeof request, .plugin = "lightsoff", .puzzle_size = BOARD_TEXT_SIZE};
    double started = 0;
    for (size_t sent = 0, received = 0; received < count;) {
        for (; sent < count; sent++) {
            request.puzzle = request.user = &boards[sent];
            if (puzzled_client_submit(client, &request) == 0)
                break;
        }
        puzzled_client_reply *reply = puzzled_client_receive(client, -1);
        if (!reply || reply->status != PUZZLED_STATUS_OK || reply->size != BOARD_TEXT_SIZE)
            errx(1, "a job failed: %s", reply ? reply->message : "there is no reply");
        memcpy(reply->user, reply->data, BOARD_TEXT_SIZE);
        puzzled_client_reply_destroy(reply);
        if (++received == LOAD_WARM_UP)
            started = seconds_now();
    }
    return (double)(count - LOAD_WARM_UP) / (seconds_now() - started);
}

double measure_library(size_t count, size_t window)
{
    count += LOAD_WARM_UP;
    uint32_t first = boards_take(count);
    board_text *boards = make_boards(first, count);
    server daemon = server_start_puzzled(NULL);
    const char *endpoint = daemon.endpoint;
    puzzled_client_config config = {sizeof config, &endpoint, 1, .window = (uint32_t)window};
    puzzled_client *client = puzzled_client_new(&config, NULL, 0);

    double rate = stream_boards(client, boards, count);
    puzzled_client_destroy(client);
    server_stop(&daemon);
    for (size_t i = 0; i < count; i++)
        require_solved(first + (uint32_t)i, boards[i].bytes, BOARD_TEXT_SIZE);
    free(boards);
    return rate;
}

static FILE *write_lines(uint32_t first, size_t count)
{
    FILE *lines = tmpfile();
    for (size_t i = 0; i < count; i++) {
        char text[BOARD_TEXT_SIZE];
        board_write(first + (uint32_t)i, (uint8_t *)text);
        fputs("{\"plugin\": \"lightsoff\", \"puzzle\": \"", lines);
        for (const char *row = text; row < text + sizeof text; row += 6)
            fprintf(lines, "%.5s\\n", row);
        fprintf(lines, "\", \"id\": %zu}\n", i);
    }
    rewind(lines);
    return lines;
}

static void check_records(FILE *records, uint32_t first, size_t count)
{
    char line[1024];
    rewind(records);
    for (size_t i = 0; i < count; i++) {
        json_t *record = fgets(line, sizeof line, records) ? json_loads(line, 0, NULL) : NULL;
        const json_t *answer = json_object_get(record, "answer");
        require_solved(first + (uint32_t)i, json_string_value(answer), json_string_length(answer));
        json_decref(record);
    }
}

double measure_puzzlectl_batch(size_t count)
{
    uint32_t first = boards_take(count);
    FILE *lines = write_lines(first, count), *records = tmpfile();
    server daemon = server_start_puzzled(NULL);
    double started = seconds_now();
    pid_t pid = fork();
    if (pid == 0) {
        dup2(fileno(lines), STDIN_FILENO);
        dup2(fileno(records), STDOUT_FILENO);
        execl(PUZZLECTL_PROGRAM, "puzzlectl", "batch", "--endpoint", daemon.endpoint, NULL);
        _exit(127);
    }
    waitpid(pid, NULL, 0);
    double elapsed = seconds_now() - started;
    server_stop(&daemon);
    check_records(records, first, count);
    fclose(lines);
    fclose(records);
    return (double)count / elapsed;
}

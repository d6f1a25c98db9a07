/* Solves one puzzle for each line of the standard input, pipelined through the client library.
 * For each reply, as it comes, it prints
 *
 *     INDEX STATUS ATTEMPTS HEX
 *
 * where INDEX counts lines from 0, and HEX is the answer, or the message of a failure. */
#include <puzzled/client.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PATIENCE_MS = 60 * 1000 };

static const char usage[] =
    "usage: stream [-w WINDOW] [-t TIMEOUT_MS] [-a ATTEMPTS] [-g GRACE_MS] PLUGIN ENDPOINT...\n";

static void print(puzzled_client_reply *reply)
{
    if (!reply) {
        perror("stream");
        exit(1);
    }
    size_t *index = reply->user;
    bool ok = reply->status == PUZZLED_STATUS_OK;
    const char *bytes = ok ? reply->data : reply->message;
    size_t size = ok ? reply->size : strlen(reply->message);
    printf("%zu %s %u ", *index, puzzled_client_status_name(reply->status), reply->attempts);
    for (size_t i = 0; i < size; i++)
        printf("%02x", (unsigned char)bytes[i]);
    putchar('\n');
    free(index);
    puzzled_client_reply_destroy(reply);
}

static void print_next(puzzled_client *client)
{
    puzzled_client_reply *reply = puzzled_client_receive(client, 0);
    if (!reply) {
        fflush(stdout);
        reply = puzzled_client_receive(client, -1);
    }
    print(reply);
}

static void stream(puzzled_client *client, puzzled_client_request request)
{
    char *line = NULL;
    size_t capacity = 0;
    ssize_t length;
    for (size_t index = 0; (length = getline(&line, &capacity, stdin)) > 0; index++) {
        request.puzzle = line;
        request.puzzle_size = (size_t)length - (line[length - 1] == '\n');
        request.user = malloc(sizeof index);
        if (!request.user)
            abort();
        memcpy(request.user, &index, sizeof index);
        while (!puzzled_client_submit(client, &request))
            print_next(client);
    }
    free(line);
    while (puzzled_client_pending(client) > 0)
        print_next(client);
}

int main(int argc, char **argv)
{
    puzzled_client_config config = {.struct_size = sizeof config,
                                    .connect_timeout_ms = PATIENCE_MS};
    puzzled_client_request request = {.struct_size = sizeof request};
    for (int flag; (flag = getopt(argc, argv, "w:t:a:g:")) != -1;) {
        uint32_t *setting = flag == 'w'   ? &config.window
                            : flag == 't' ? &request.timeout_ms
                            : flag == 'a' ? &config.attempts
                            : flag == 'g' ? &config.grace_ms
                                          : NULL;
        if (!setting)
            return 2;
        *setting = (uint32_t)strtoul(optarg, NULL, 10);
    }
    if (argc - optind < 2) {
        fputs(usage, stderr);
        return 2;
    }
    request.plugin = argv[optind];
    config.endpoints = (const char *const *)&argv[optind + 1];
    config.endpoint_count = (size_t)(argc - optind - 1);

    char error[256];
    puzzled_client *client = puzzled_client_new(&config, error, sizeof error);
    if (!client) {
        fprintf(stderr, "stream: %s\n", error);
        return 2;
    }
    stream(client, request);
    puzzled_client_destroy(client);
    return 0;
}

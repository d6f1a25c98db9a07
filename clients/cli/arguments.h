/* The command line. Flags may stand anywhere in it. */
#pragma once

#include "console.h"

#include <puzzled/client.h>

/* Sets of flags are these joined with |. */
enum {
    FLAG_FORMAT = 1 << 0,
    FLAG_ANSWER_FORMAT = 1 << 1,
    FLAG_TO = 1 << 2,
    FLAG_OPTION = 1 << 3,
    FLAG_FEWEST = 1 << 4,
    FLAG_SEED = 1 << 5,
    FLAG_TIMEOUT = 1 << 6,
    FLAG_SECONDS = 1 << 7,
    FLAG_WINDOW = 1 << 8,
    FLAG_ENDPOINT = 1 << 9,
    FLAG_LOCAL = 1 << 10,
    FLAG_PLUGINS = 1 << 11,
    FLAG_KEY = 1 << 12,
    FLAG_SERVER_KEY = 1 << 13,
    FLAG_JSON = 1 << 14,
    FLAG_HELP = 1 << 15,
    FLAG_VERSION = 1 << 16,
    FLAG_UNCONFINED = 1 << 17,
    FLAG_RUN_TIMEOUT = 1 << 18,
    FLAG_PRIORITY = 1 << 19,
    FLAG_TAG = 1 << 20,
    FLAG_DETACH = 1 << 21,
    FLAG_IDEMPOTENCY_KEY = 1 << 22,
    FLAG_WAIT = 1 << 23,
    FLAG_COUNT = 1 << 24,
    FLAG_OUTPUT_DIR = 1 << 25,
    FLAG_CLIENT = 1 << 26,
    FLAG_LIMIT = 1 << 27,
    FLAG_PROGRAM = 1 << 28,

    FLAGS_EVERYWHERE = FLAG_ENDPOINT | FLAG_LOCAL | FLAG_PLUGINS | FLAG_KEY | FLAG_SERVER_KEY |
                       FLAG_JSON | FLAG_HELP | FLAG_VERSION,
};

typedef struct words {
    const char **items;
    size_t count;
} words;

/* What was not given is zero. */
typedef struct arguments {
    const char *command;
    words operands; /* after the command */
    unsigned given; /* the flags */

    const char *format;
    const char *answer_format;
    const char *output_format;
    puzzled_client_pair *options;
    size_t option_count;
    uint64_t seed;
    uint32_t timeout_ms;
    uint32_t duration_ms;
    uint64_t window;
    uint32_t run_timeout_ms;
    puzzled_client_priority priority;
    const char *tag;
    const char *idempotency_key;
    uint64_t count;
    const char *output_dir;
    const char *client_name;
    uint64_t limit;

    words endpoints;
    words plugin_dirs;
    const char *key_file;
    const char *server_key_file;
} arguments;

/* Complains of what is malformed. Call arguments_close either way. */
exit_status arguments_parse(arguments *self, int argc, char **argv);
void arguments_close(arguments *self);

/* Values as flags and the lines of `batch` spell them. Each returns false for any other text. */
#define SECONDS_EXPECTED "seconds above 0 and up to 4294967, such as 2.5"
#define PRIORITY_EXPECTED "high, normal or low"
bool parse_number(const char *text, uint64_t *number);
bool parse_duration(const char *text, uint32_t *millis);
bool parse_priority(const char *text, puzzled_client_priority *priority);

/* The long name of the first flag in a set. */
const char *flag_name(unsigned flags);

/* Prints a line of help for each flag in a set. */
void flags_describe(unsigned flags);

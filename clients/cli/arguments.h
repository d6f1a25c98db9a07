/* The command line. Flags may stand anywhere in it. */
#pragma once

#include "console.h"

#include <puzzled/client.h>

/* Flags, joined with |. Each has a row in the table of arguments.c. */
typedef uint64_t flag_set;

#define FLAG(bit) ((flag_set)1 << (bit))
#define FLAG_FORMAT FLAG(0)
#define FLAG_ANSWER_FORMAT FLAG(1)
#define FLAG_TO FLAG(2)
#define FLAG_OPTION FLAG(3)
#define FLAG_FEWEST FLAG(4)
#define FLAG_SEED FLAG(5)
#define FLAG_TIMEOUT FLAG(6)
#define FLAG_SECONDS FLAG(7)
#define FLAG_WINDOW FLAG(8)
#define FLAG_ENDPOINT FLAG(9)
#define FLAG_LOCAL FLAG(10)
#define FLAG_PLUGINS FLAG(11)
#define FLAG_KEY FLAG(12)
#define FLAG_SERVER_KEY FLAG(13)
#define FLAG_JSON FLAG(14)
#define FLAG_HELP FLAG(15)
#define FLAG_VERSION FLAG(16)
#define FLAG_UNCONFINED FLAG(17)
#define FLAG_RUN_TIMEOUT FLAG(18)
#define FLAG_PRIORITY FLAG(19)
#define FLAG_TAG FLAG(20)
#define FLAG_DETACH FLAG(21)
#define FLAG_IDEMPOTENCY_KEY FLAG(22)
#define FLAG_WAIT FLAG(23)
#define FLAG_COUNT FLAG(24)
#define FLAG_OUTPUT_DIR FLAG(25)
#define FLAG_CLIENT FLAG(26)
#define FLAG_LIMIT FLAG(27)
#define FLAG_PROGRAM FLAG(28)
#define FLAG_TEXT FLAG(29)
#define FLAG_FILE FLAG(30)
#define FLAG_FOLLOW FLAG(31)
#define FLAG_LOG FLAG(32)
#define FLAG_BEST FLAG(33)
#define FLAG_STOP_AT FLAG(34)
#define FLAG_STOP_STALLED FLAG(35)
#define FLAG_FINISHED FLAG(36)
#define FLAG_CHECK FLAG(37)
#define FLAG_CSV FLAG(38)
#define FLAG_PLOT FLAG(39)
#define FLAG_RESIDENT FLAG(40)

#define FLAGS_EVERYWHERE                                                                           \
    (FLAG_ENDPOINT | FLAG_LOCAL | FLAG_PLUGINS | FLAG_KEY | FLAG_SERVER_KEY | FLAG_JSON |          \
     FLAG_HELP | FLAG_VERSION)

typedef struct words {
    const char **items;
    size_t count;
} words;

/* What was not given is zero. */
typedef struct arguments {
    const char *command;
    words operands; /* after the command */
    flag_set given;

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
    const char *text;
    words files;
    double stop_at;
    uint32_t stop_stalled_ms;
    const char *checker;
    const char *csv_file;
    const char *plot_file;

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
const char *flag_name(flag_set flags);

/* Prints a line of help for each flag in a set. */
void flags_describe(flag_set flags);

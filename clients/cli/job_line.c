#include "job_line.h"

#include "json.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* The commonest come first, since they are searched in order. */
typedef enum field {
    PLUGIN,
    PUZZLE,
    ID,
    CALL,
    ANSWER,
    SEED,
    OPTIONS,
    FORMAT,
    TO,
    ANSWER_FORMAT,
    TIMEOUT,
    RUN_TIMEOUT,
    PRIORITY,
    TAG,
    PUZZLE_BASE64,
    ANSWER_BASE64,
    PUZZLE_NAME,
    FIELD_COUNT
} field;

#define NAME(text)                                                                                 \
    {                                                                                              \
        text, sizeof(text) - 1                                                                     \
    }

static const struct {
    const char *text;
    size_t size;
} names[FIELD_COUNT] = {
    NAME("plugin"),        NAME("puzzle"),      NAME("id"),
    NAME("call"),          NAME("answer"),      NAME("seed"),
    NAME("options"),       NAME("format"),      NAME("to"),
    NAME("answer_format"), NAME("timeout"),     NAME("run_timeout"),
    NAME("priority"),      NAME("tag"),         NAME("puzzle_base64"),
    NAME("answer_base64"), NAME("puzzle_name"),
};

static const char *const calls[] = {[PUZZLED_CLIENT_SOLVE] = "solve",
                                    [PUZZLED_CLIENT_CHECK] = "check",
                                    [PUZZLED_CLIENT_GENERATE] = "generate"};

enum {
    PUZZLES = 1 << PUZZLE | 1 << PUZZLE_BASE64,
    ANSWERS = 1 << ANSWER | 1 << ANSWER_BASE64,
    MAX_OPTIONS = 256, /* as in puzzled.proto */
    SHORTEST_OPTION = sizeof "\"\":0",
    MOST_QUOTED = 40,
};

/* The fields that each call has no use for. */
static const unsigned foreign[] = {
    [PUZZLED_CLIENT_SOLVE] = ANSWERS | 1 << ANSWER_FORMAT | 1 << SEED,
    [PUZZLED_CLIENT_CHECK] = 1 << TO | 1 << SEED | 1 << PUZZLE_NAME,
    [PUZZLED_CLIENT_GENERATE] =
        PUZZLES | ANSWERS | 1 << FORMAT | 1 << ANSWER_FORMAT | 1 << PUZZLE_NAME,
};

void job_refuse(job *self, puzzled_client_status status, const char *format, ...)
{
    if (self->refusal)
        return;
    char cause[400];
    va_list args;
    va_start(args, format);
    vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    self->refusal = status;
    self->complaint = self->memory[1] = formatted("line %" PRIu64 ": %s", self->about.line, cause);
}

#define MISTAKE(self, ...) job_refuse((self)->job, PUZZLED_STATUS_BAD_REQUEST, __VA_ARGS__)

static void expected(job_line *self, value found, const char *what)
{
    const char *quote = found.type == VALUE_STRING ? "\"" : "";
    MISTAKE(self, "%s: found %s%.*s%s%s, expected %s", names[self->field].text, quote,
            (int)MIN(found.size, MOST_QUOTED), found.text, found.size > MOST_QUOTED ? "..." : "",
            quote, what);
}

/* A copy with a NUL after it. It fits, since in the line it had a separator after it. */
static char *keep(job_line *self, value found)
{
    char *kept = memcpy(self->room, found.text, found.size);
    kept[found.size] = '\0';
    self->room += found.size + 1;
    return kept;
}

/* A string, or the spelling of a number or a truth value. */
static const char *text_of(job_line *self, value found)
{
    /* A table with gaps in a column of whole numbers is often exported with 7.0 for 7. */
    if (found.type == VALUE_NUMBER && found.size > 2 &&
        memcmp(found.text + found.size - 2, ".0", 2) == 0)
        found.size -= 2;
    if (found.type == VALUE_NULL || found.type >= VALUE_OBJECT)
        expected(self, found, "a string");
    else if (memchr(found.text, '\0', found.size))
        expected(self, found, "text without NUL");
    else
        return keep(self, found);
    return "";
}

static void take_bytes(job_line *self, value found, const void **data, size_t *size)
{
    if (*data)
        MISTAKE(self, "%s: it is also given in another form", names[self->field].text);
    if (found.type != VALUE_STRING) {
        expected(self, found, "a string");
    } else if (self->field == PUZZLE || self->field == ANSWER) {
        *data = keep(self, found);
        *size = found.size;
    } else if (sodium_base642bin((unsigned char *)self->room, found.size, found.text, found.size,
                                 "\r\n", size, NULL, sodium_base64_VARIANT_ORIGINAL) == 0) {
        *data = self->room;
        self->room += *size;
    } else {
        expected(self, found, "Base64");
    }
}

static void take_call(job_line *self, value found)
{
    const char *name = text_of(self, found);
    for (size_t kind = 0; kind < sizeof calls / sizeof *calls; kind++) {
        if (strcmp(name, calls[kind]) == 0) {
            self->job->request.kind = (puzzled_client_kind)kind;
            return;
        }
    }
    expected(self, found, "solve, check or generate");
}

static void take_id(job_line *self, value found)
{
    subject *about = &self->job->about;
    about->id_is_string = found.type == VALUE_STRING;
    if (found.type < VALUE_OBJECT) {
        about->id = keep(self, found);
        about->id_size = found.size;
    } else {
        /* As it stands, it may have characters that the output must escape. */
        json_t *tree = json_loadb(found.text, found.size, JSON_ALLOW_NUL, NULL);
        about->id = self->job->memory[2] =
            tree ? allocated(json_dumps(tree, JSON_ENSURE_ASCII)) : NULL;
        about->id_size = tree ? strlen(about->id) : 0;
        if (!tree)
            expected(self, found, "a string, a number or a smaller structure");
        json_decref(tree);
    }
}

static void take_option(job_line *self, value found)
{
    puzzled_client_request *request = &self->job->request;
    if (!self->option_name)
        return;
    if (request->option_count == self->most_options)
        job_refuse(self->job, PUZZLED_STATUS_TOO_LARGE, "more than %d options", MAX_OPTIONS);
    else if (found.type != VALUE_NULL)
        ((puzzled_client_pair *)request->options)[request->option_count++] =
            (puzzled_client_pair){self->option_name, text_of(self, found)};
    self->option_name = NULL;
}

static void take_field(job_line *self, value found)
{
    puzzled_client_request *request = &self->job->request;
    switch ((field)self->field) {
    case PUZZLE:
    case PUZZLE_BASE64:
        take_bytes(self, found, &request->puzzle, &request->puzzle_size);
        break;
    case ANSWER:
    case ANSWER_BASE64:
        take_bytes(self, found, &request->answer, &request->answer_size);
        break;
    case ID:
        take_id(self, found);
        break;
    case CALL:
        take_call(self, found);
        break;
    case SEED:
        if (!parse_number(text_of(self, found), &request->seed))
            expected(self, found, "a whole number from 0 to 18446744073709551615");
        break;
    case TIMEOUT:
    case RUN_TIMEOUT:
        if (!parse_duration(text_of(self, found), self->field == TIMEOUT
                                                      ? &request->timeout_ms
                                                      : &request->run_timeout_ms))
            expected(self, found, SECONDS_EXPECTED);
        break;
    case PRIORITY:
        if (!parse_priority(text_of(self, found), &request->priority))
            expected(self, found, PRIORITY_EXPECTED);
        break;
    case OPTIONS:
        if (found.type != VALUE_OBJECT)
            expected(self, found, "an object, such as {\"goal\": \"fewest\"}");
        break;
    case PLUGIN:
        request->plugin = text_of(self, found);
        break;
    case FORMAT:
        request->format = text_of(self, found);
        break;
    case TO:
        request->output_format = text_of(self, found);
        break;
    case ANSWER_FORMAT:
        request->answer_format = text_of(self, found);
        break;
    case PUZZLE_NAME:
        request->puzzle_name = text_of(self, found);
        break;
    default:
        request->tag = text_of(self, found);
    }
}

static void on_value(void *context, unsigned depth, value found)
{
    job_line *self = context;
    if (depth == 2 && self->field == OPTIONS) {
        take_option(self, found);
    } else if (depth == 1 && self->field >= 0 && found.type != VALUE_NULL) {
        self->set |= 1U << self->field;
        take_field(self, found);
    }
}

static int find_field(value key)
{
    for (int i = 0; i < FIELD_COUNT; i++)
        if (names[i].size == key.size && memcmp(names[i].text, key.text, key.size) == 0)
            return i;
    return -1;
}

static void on_key(void *context, unsigned depth, value key)
{
    job_line *self = context;
    if (depth == 2) {
        self->option_name = self->field == OPTIONS ? text_of(self, key) : NULL;
        return;
    }
    self->field = find_field(key);
    if (self->field < 0) {
        MISTAKE(self, "unknown field '%.*s'; see puzzlectl batch --help",
                (int)MIN(key.size, MOST_QUOTED), key.text);
    } else if (self->seen & 1U << self->field) {
        MISTAKE(self, "%s is given twice", names[self->field].text);
        self->field = -1;
    } else {
        self->seen |= 1U << self->field;
    }
}

static void check_fields(job_line *self)
{
    puzzled_client_request *request = &self->job->request;
    const char *call = calls[request->kind];
    unsigned unused = self->set & foreign[request->kind];
    if (!request->plugin)
        MISTAKE(self, "plugin is missing");
    else if (unused)
        MISTAKE(self, "%s takes no %s%s", call, names[ffs((int)unused) - 1].text,
                self->set & 1U << CALL ? "" : "; set call to another");
    else if (request->kind != PUZZLED_CLIENT_GENERATE && !(self->set & PUZZLES))
        MISTAKE(self, "%s needs a puzzle", call);
    else if (request->kind == PUZZLED_CLIENT_CHECK && !(self->set & ANSWERS))
        MISTAKE(self, "check needs an answer");
    else if (request->kind == PUZZLED_CLIENT_GENERATE && !(self->set & 1U << SEED))
        request->seed = randombytes_random();
}

void job_line_read(job_line *self, job *next, const char *text, size_t size)
{
    size_t given = self->defaults.option_count;
    self->most_options = given + MIN(size / SHORTEST_OPTION, MAX_OPTIONS);
    puzzled_client_pair *options = allocated(malloc(self->most_options * sizeof *options + size));
    for (size_t i = 0; i < given; i++)
        options[i] = self->defaults.options[i];
    next->memory[0] = options;
    next->request = self->defaults;
    next->request.options = options;
    self->job = next;
    self->room = (char *)(options + self->most_options);
    self->seen = self->set = 0;
    self->option_name = NULL;

    const char *error = object_parse(&self->parser, text, size);
    if (error && memchr(text, '\0', size))
        MISTAKE(self, "found a NUL byte, expected JSON in UTF-8; is the file in UTF-16?");
    else if (error)
        MISTAKE(self, "bad JSON: %s", error);
    else
        check_fields(self);
    if (next->refusal)
        next->request.kind = PUZZLED_CLIENT_SOLVE; /* so that its record names no seed */
}

void job_line_init(job_line *self, const puzzled_client_request *defaults)
{
    *self = (job_line){*defaults, .parser = {{on_key, on_value}, self}};
}

void job_line_close(job_line *self)
{
    object_parser_close(&self->parser);
}

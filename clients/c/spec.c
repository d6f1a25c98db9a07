#include "spec.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/random.h>
#include <time.h>
#include <unistr.h>

#define SPACES " \t\r\n"

enum {
    QUICK_US = 250,
    /* A job counts as no slower than this, so that one that was merely preempted changes little. */
    SLOW_US = 4 * QUICK_US,
    MAX_NUMBERS = 10000, /* as in puzzled.proto */
    FIELD_OVERHEAD = 6,  /* the most for a field's key and length */
    KEY_SIZE = 3 * 16 + 1,
};

typedef puzzled_client_request request;

static const struct {
    size_t offset;
    const char *what;
} strings[] = {
    {offsetof(request, plugin), "the plugin's name"},
    {offsetof(request, format), "the format"},
    {offsetof(request, output_format), "the output format"},
    {offsetof(request, answer_format), "the answer's format"},
    {offsetof(request, tag), "the tag"},
    {offsetof(request, idempotency_key), "the idempotency key"},
    {offsetof(request, ticket), "the ticket"},
    {offsetof(request, client_name), "the client's name"},
    {offsetof(request, after_ticket), "the ticket"},
};

enum { STRING_COUNT = sizeof strings / sizeof *strings };

static const char **string_at(request *self, size_t i)
{
    return (const char **)((char *)self + strings[i].offset);
}

static bool is_set(const char *text)
{
    return text && *text;
}

/* The fields that the request's kind uses, without its input. */
static request used_part(const request *given)
{
    request used = {.kind = given->kind, .timeout_ms = given->timeout_ms};
    if (kind_is_job(given->kind)) {
        used.plugin = given->plugin;
        used.options = given->options;
        used.option_count = given->option_count;
        used.format = given->format;
        used.output_format = given->output_format;
        used.answer_format = given->answer_format;
        used.on_progress = given->on_progress;
        used.priority = given->priority;
        used.run_timeout_ms = given->run_timeout_ms;
        used.tag = given->tag;
        used.detach = given->detach;
        used.idempotency_key = given->detach ? given->idempotency_key : NULL;
        used.has_stop_at = given->has_stop_at;
        used.stop_at = given->stop_at;
        used.stop_stalled_ms = given->stop_stalled_ms;
    } else if (given->kind == PUZZLED_CLIENT_FETCH) {
        used.ticket = given->ticket;
        used.wait_ms = given->wait_ms;
        used.on_progress = given->on_progress;
        used.want_best = given->want_best;
    } else if (given->kind == PUZZLED_CLIENT_ROLLBACK) {
        used.plugin = given->plugin;
    } else if (given->kind == PUZZLED_CLIENT_LIST_JOBS || given->kind == PUZZLED_CLIENT_KILL) {
        used.tag = given->tag;
        used.client_name = given->client_name;
        used.limit = given->limit;
        used.finished = given->finished;
        used.after_ticket = given->after_ticket;
    }
    if (given->kind == PUZZLED_CLIENT_SOLVE) {
        used.files = given->files;
        used.file_count = given->file_count;
    }
    if (given->kind == PUZZLED_CLIENT_FETCH || (kind_is_job(given->kind) && !given->detach)) {
        used.on_answer = given->on_answer;
        used.on_log = given->on_log;
        used.want_log = given->want_log;
    }
    if (given->kind == PUZZLED_CLIENT_KILL) {
        used.ticket = given->ticket;
        used.numbers = given->numbers;
        used.number_count = given->number_count;
    }
    return used;
}

/* Checks a string, and adds its size to *total. */
static bool measure_text(const char *text, const char *what, size_t *total, failure *why)
{
    size_t length = text ? strlen(text) : 0;
    *total += length + FIELD_OVERHEAD;
    return !text || !u8_check((const uint8_t *)text, length) ||
           fail(why, PUZZLED_STATUS_BAD_REQUEST, "%s is not UTF-8", what);
}

static bool measure_files(const request *used, size_t *text_size, size_t *file_bytes, failure *why)
{
    if (used->file_count > MAX_FILES)
        return fail(why, PUZZLED_STATUS_TOO_LARGE, "%zu files are more than the limit of %d",
                    used->file_count, MAX_FILES);
    for (size_t i = 0; i < used->file_count; i++) {
        if (!used->files || (used->files[i].size && !used->files[i].data))
            return fail_for_null(why);
        if (used->files[i].size > INT32_MAX - *file_bytes)
            return fail_for_protobuf(why);
        *file_bytes += used->files[i].size;
        if (!measure_text(used->files[i].name, "a file's name", text_size, why))
            return false;
    }
    return true;
}

static bool measure(request *used, size_t *total, failure *why)
{
    if ((unsigned)used->kind > PUZZLED_CLIENT_ROLLBACK)
        return fail(why, PUZZLED_STATUS_BAD_REQUEST, "%d is no kind of request", used->kind);
    if ((unsigned)used->priority > PUZZLED_PRIORITY_LOW)
        return fail(why, PUZZLED_STATUS_BAD_REQUEST, "%d is no priority", used->priority);
    if (used->option_count > MAX_OPTIONS)
        return fail(why, PUZZLED_STATUS_TOO_LARGE, "%zu options are more than the limit of %d",
                    used->option_count, MAX_OPTIONS);
    if (used->number_count > MAX_NUMBERS)
        return fail(why, PUZZLED_STATUS_TOO_LARGE, "%zu job numbers are more than the limit of %d",
                    used->number_count, MAX_NUMBERS);
    if ((!used->options && used->option_count) || (!used->numbers && used->number_count))
        return fail_for_null(why);
    for (size_t i = 0; i < used->option_count; i++)
        if (!measure_text(used->options[i].key, "an option's name", total, why) ||
            !measure_text(used->options[i].value, "an option's value", total, why))
            return false;
    for (size_t i = 0; i < STRING_COUNT; i++)
        if (!measure_text(*string_at(used, i), strings[i].what, total, why))
            return false;
    return true;
}

static const char *keep_text(char **room, const char *text)
{
    char *kept = *room;
    *room = stpcpy(kept, text ? text : "") + 1;
    return kept;
}

/* A ticket is often read from a file or pasted. A blank one stays, since a kill without a ticket
 * would select more than was meant. */
static const char *trimmed(char *text)
{
    size_t indent = strspn(text, SPACES);
    if (!text[indent])
        return text;
    text += indent;
    for (char *end = strchr(text, '\0'); strchr(SPACES, end[-1]);)
        *--end = '\0';
    return text;
}

/* One block holds the spec, then its numbers, options and files, and then all their bytes. */
static spec *copy_of(const request *used, size_t text_size, size_t file_bytes)
{
    size_t arrays = used->number_count * sizeof *used->numbers +
                    used->option_count * sizeof *used->options +
                    used->file_count * sizeof *used->files;
    spec *self = malloc(sizeof *self + arrays + text_size + file_bytes);
    if (!self)
        return NULL;
    *self = (spec){.request = *used, .size = text_size, .file_bytes = file_bytes, .references = 1};
    uint64_t *numbers = (uint64_t *)(self + 1);
    puzzled_client_pair *options = (puzzled_client_pair *)(numbers + used->number_count);
    puzzled_client_file *files = (puzzled_client_file *)(options + used->option_count);
    char *room = (char *)(files + used->file_count);
    for (size_t i = 0; i < used->file_count; i++) {
        const puzzled_client_file *file = &used->files[i];
        const char *name = keep_text(&room, file->name);
        files[i] = (puzzled_client_file){name, room, file->size};
        if (file->size > 0)
            room = mempcpy(room, file->data, file->size);
    }
    for (size_t i = 0; used->numbers && i < used->number_count; i++)
        numbers[i] = used->numbers[i];
    for (size_t i = 0; used->options && i < used->option_count; i++) {
        options[i].key = keep_text(&room, used->options[i].key);
        options[i].value = keep_text(&room, used->options[i].value);
    }
    for (size_t i = 0; i < STRING_COUNT; i++)
        *string_at(&self->request, i) = keep_text(&room, *string_at(&self->request, i));
    self->request.ticket = trimmed((char *)self->request.ticket);
    self->request.numbers = numbers;
    self->request.options = options;
    self->request.files = files;
    return self;
}

/* It begins with the time, so that the keys of a burst of jobs lie together in a store's index. */
static bool make_idempotency_key(char key[KEY_SIZE], failure *why)
{
    struct timespec now;
    uint64_t bits[2];
    clock_gettime(CLOCK_REALTIME, &now);
    if (getrandom(bits, sizeof bits, 0) != sizeof bits)
        return fail(why, PUZZLED_STATUS_INTERNAL, "cannot make an idempotency key: %s",
                    strerror(errno));
    snprintf(key, KEY_SIZE, "%012" PRIx64 "%016" PRIx64 "%016" PRIx64,
             (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000, bits[0], bits[1]);
    return true;
}

static spec *spec_new(const request *given, failure *why)
{
    request used = used_part(given);
    char key[KEY_SIZE];
    if (used.detach && !is_set(used.idempotency_key)) {
        if (!make_idempotency_key(key, why))
            return NULL;
        used.idempotency_key = key;
    }
    size_t text_size = 0;
    size_t file_bytes = 0;
    if (!measure(&used, &text_size, why) || !measure_files(&used, &text_size, &file_bytes, why))
        return NULL;
    spec *self = copy_of(&used, text_size, file_bytes);
    if (!self)
        fail_for_memory(why);
    return self;
}

void spec_release(spec *self)
{
    if (self && --self->references == 0)
        free(self);
}

static bool same_text(const char *kept, const char *given)
{
    return given ? strcmp(kept, given) == 0 : *kept == '\0';
}

static bool same_job(const request *kept, const request *given)
{
    if (kept->kind != given->kind || kept->timeout_ms != given->timeout_ms ||
        kept->run_timeout_ms != given->run_timeout_ms || kept->priority != given->priority ||
        kept->has_stop_at != given->has_stop_at || kept->stop_at != given->stop_at ||
        kept->stop_stalled_ms != given->stop_stalled_ms ||
        kept->option_count != given->option_count || (given->option_count && !given->options))
        return false;
    for (size_t i = 0; i < kept->option_count; i++)
        if (!same_text(kept->options[i].value, given->options[i].value) ||
            !same_text(kept->options[i].key, given->options[i].key))
            return false;
    return same_text(kept->plugin, given->plugin) && same_text(kept->tag, given->tag) &&
           same_text(kept->format, given->format) &&
           same_text(kept->output_format, given->output_format) &&
           same_text(kept->answer_format, given->answer_format);
}

spec *spec_cache_get(spec_cache *self, const request *given, failure *why)
{
    if (!kind_is_job(given->kind) || request_is_watched(given) || given->want_log ||
        given->detach || given->file_count > 0)
        return spec_new(given, why);

    size_t at = 0;
    while (at < CACHED_SPECS && self->recent[at] && !same_job(&self->recent[at]->request, given))
        at++;
    spec *found = at < CACHED_SPECS ? self->recent[at] : NULL;
    if (!found) {
        if (!(found = spec_new(given, why)))
            return NULL;
        found->is_shared = true;
        at = CACHED_SPECS - 1;
        spec_release(self->recent[at]);
    }
    for (; at > 0; at--)
        self->recent[at] = self->recent[at - 1];
    self->recent[0] = found;
    found->references++;
    return found;
}

void spec_cache_close(spec_cache *self)
{
    for (size_t i = 0; i < CACHED_SPECS; i++)
        spec_release(self->recent[i]);
}

void spec_note_reply(spec *self, const puzzled_client_reply *reply)
{
    /* A failure says nothing of its time. Bad input is found quickly; the rest may take long. */
    bool is_timed = reply->status <= PUZZLED_STATUS_INVALID_INPUT;
    uint32_t ns = 1000 * (uint32_t)(is_timed ? MIN(reply->solve_us, SLOW_US) : SLOW_US);
    self->mean_solve_ns = self->is_timed ? (7 * self->mean_solve_ns + ns) / 8 : ns;
    self->is_timed = true;
}

bool spec_is_quick(const spec *self)
{
    return self->is_timed && self->mean_solve_ns < 1000 * QUICK_US;
}

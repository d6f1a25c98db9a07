/* A record's fixed shape is written directly, and Jansson escapes any text that is not plain. That
 * takes 0.3 us of CPU for a small job, against 7.6 us for a Jansson object, and `batch` has about
 * 2 us in all for a line. */
#include "record.h"

#include "amounts.h"
#include "console.h"
#include "json.h"
#include "puzzled/v1/puzzled.pb-c.h"

#include <math.h>
#include <string.h>

enum { BUFFER_SIZE = 4096 };

typedef struct writer {
    char *at;
    char bytes[BUFFER_SIZE];
} writer;

static void drain(writer *self)
{
    fwrite_unlocked(self->bytes, 1, (size_t)(self->at - self->bytes), stdout);
    self->at = self->bytes;
}

static inline char *room_for(writer *self, size_t size)
{
    if (size > (size_t)(self->bytes + BUFFER_SIZE - self->at))
        drain(self);
    return self->at;
}

/* For string literals and other short text, which needs no escapes. */
__attribute__((always_inline)) static inline void put(writer *self, const char *text)
{
    self->at = mempcpy(room_for(self, strlen(text)), text, strlen(text));
}

static void put_number(writer *self, uint64_t number)
{
    char *at = room_for(self, sizeof "18446744073709551615");
    for (uint64_t rest = number; rest >= 10; rest /= 10)
        at++;
    self->at = at + 1;
    do
        *at-- = (char)('0' + number % 10);
    while (number /= 10);
}

static void put_real(writer *self, double number)
{
    if (!isfinite(number))
        put(self, "null");
    else if (number >= 0 && number < 1e15 && number == (double)(uint64_t)number)
        put_number(self, (uint64_t)number);
    else
        put(self, number_text(number, "").chars);
}

/* Writes a short string of printable ASCII and line feeds. Returns false for any other. */
static bool put_plain_string(writer *self, const char *text, size_t size)
{
    if (2 * size + 2 > BUFFER_SIZE)
        return false;
    char *at = room_for(self, 2 * size + 2);
    *at++ = '"';
    for (const char *end = text + size; text < end; text++) {
        if (*text >= ' ' && *text <= '~' && *text != '"' && *text != '\\')
            *at++ = *text;
        else if (*text == '\n')
            at = mempcpy(at, "\\n", 2);
        else
            return false;
    }
    *at++ = '"';
    self->at = at;
    return true;
}

/* Releases the value. */
static void put_json(writer *self, json_t *value, size_t flags)
{
    drain(self);
    json_dumpf(value, stdout, JSON_LINE | JSON_ENCODE_ANY | flags);
    json_decref(value);
}

static void put_text(writer *self, const char *text)
{
    if (!put_plain_string(self, text, strlen(text)))
        put_json(self, json_text(text), 0);
}

static void put_id(writer *self, const subject *job)
{
    if (!job->id_is_string) {
        drain(self);
        fwrite_unlocked(job->id, 1, job->id_size, stdout);
    } else if (!put_plain_string(self, job->id, job->id_size)) {
        json_t *exact = json_stringn(job->id, job->id_size);
        put_json(self, exact ? exact : json_text(job->id), 0);
    }
}

static void put_answer(writer *self, const puzzled_client_reply *reply)
{
    static const char key[] = "\"answer\": ";
    put(self, ", ");
    if (!reply->binary && 2 * reply->size + sizeof key + 2 <= BUFFER_SIZE) {
        char *start = room_for(self, 2 * reply->size + sizeof key + 2);
        put(self, key);
        if (put_plain_string(self, reply->data, reply->size))
            return;
        self->at = start;
    }
    json_t *field = allocated(json_object());
    json_set_data(field, "answer", reply->data, reply->size, reply->binary);
    put_json(self, field, JSON_EMBED);
}

static void put_result(writer *self, const puzzled_client_reply *reply)
{
    put_answer(self, reply);
    put(self, ", \"format\": ");
    put_text(self, reply->format);
    put(self, reply->binary ? ", \"binary\": true" : ", \"binary\": false");
    put(self, ", \"steps\": ");
    put_number(self, reply->steps);
    put(self, reply->optimal ? ", \"optimal\": true" : ", \"optimal\": false");
    put(self, reply->stopped_early ? ", \"stopped_early\": true" : ", \"stopped_early\": false");
    put(self, ", \"objective\": ");
    put_real(self, reply->objective);
    put(self, ", \"bound\": ");
    put_real(self, reply->bound);
    put(self, reply->sense == PUZZLED_CLIENT_MINIMIZE   ? ", \"sense\": \"min\""
              : reply->sense == PUZZLED_CLIENT_MAXIMIZE ? ", \"sense\": \"max\""
                                                        : ", \"sense\": null");
    put(self, ", \"details\": {");
    for (size_t i = 0; i < reply->detail_count; i++) {
        if (i > 0)
            put(self, ", ");
        put_text(self, reply->details[i].key);
        put(self, ": ");
        put_text(self, reply->details[i].value);
    }
    put(self, "}, \"warnings\": [");
    for (size_t i = 0; i < reply->warning_count; i++) {
        if (i > 0)
            put(self, ", ");
        put_text(self, reply->warnings[i]);
    }
    put(self, "], \"plugin_version\": ");
    put_text(self, reply->plugin_version);
    put(self, ", \"stop_reason\": ");
    if (reply->stop_reason)
        put_text(self, puzzled_client_stop_reason_name(reply->stop_reason));
    else
        put(self, "null");
}

static void put_costs(writer *self, const puzzled_client_reply *reply)
{
    put(self, ", \"queue_us\": ");
    put_number(self, reply->queue_us);
    put(self, ", \"solve_us\": ");
    put_number(self, reply->solve_us);
    put(self, ", \"cpu_us\": ");
    put_number(self, reply->cpu_us);
    put(self, ", \"peak_memory_bytes\": ");
    put_number(self, reply->peak_memory_bytes);
}

static void put_origin(writer *self, const subject *job, const puzzled_client_reply *reply)
{
    put(self, "{\"file\": ");
    if (job->puzzle_file)
        put_text(self, job->puzzle_file);
    else
        put(self, "null");
    if (job->names_plugin) {
        put(self, ", \"plugin\": ");
        put_text(self, job->request->plugin);
    } else if (*reply->plugin) {
        put(self, ", \"plugin\": ");
        put_text(self, reply->plugin);
        put(self, ", \"tag\": ");
        put_text(self, reply->tag);
    }
    if (job->line > 0) {
        put(self, ", \"line\": ");
        put_number(self, job->line);
    }
    if (job->id) {
        put(self, ", \"id\": ");
        put_id(self, job);
    }
}

static void put_location(writer *self, const puzzled_client_reply *reply)
{
    put(self, ", \"location\": {\"input\": ");
    put_text(self, reply->in_answer ? "answer" : "puzzle");
    put(self, ", \"line\": ");
    put_number(self, reply->line);
    put(self, ", \"column\": ");
    put_number(self, reply->column);
    put(self, "}");
}

void record_print(const subject *job, const puzzled_client_reply *reply,
                  const puzzled_client_reply *answer)
{
    writer self;
    self.at = self.bytes;
    put_origin(&self, job, reply);
    put(&self, ", \"status\": ");
    put_text(&self, job->goes_on ? "in_progress" : puzzled_client_status_name(reply->status));
    put(&self, ", \"message\": ");
    put_text(&self, reply->message);
    if (reply->line > 0)
        put_location(&self, reply);
    if (answer)
        put_result(&self, answer);
    put_costs(&self, answer ? answer : reply);
    if (job->request->kind == PUZZLED_CLIENT_GENERATE) {
        /* As a string, since many readers of JSON round numbers past 2^53. */
        put(&self, ", \"seed\": \"");
        put_number(&self, job->request->seed);
        put(&self, "\"");
    }
    if (job->output_file) {
        put(&self, ", \"output\": ");
        put_text(&self, job->output_file);
    }
    if (*reply->ticket) {
        put(&self, ", \"ticket\": ");
        put_text(&self, reply->ticket);
    }
    if (reply->status == PUZZLED_STATUS_UNFINISHED) {
        put(&self, ", \"job\": ");
        put_json(&self, json_from_serialized(&puzzled__v1__job_info__descriptor, reply), 0);
    }
    put(&self, "}\n");
    drain(&self);
}

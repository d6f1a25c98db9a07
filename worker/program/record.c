#include "record.h"

#include <inttypes.h>
#include <math.h>
#include <sodium.h>

#define BASE64 sodium_base64_VARIANT_ORIGINAL
#define COUNT(array) (sizeof(array) / sizeof *(array))

/* Jobs */

static json_t *in_base64(const char *bytes, size_t size)
{
    size_t room = sodium_base64_encoded_len(size, BASE64);
    char *text = malloc(room);
    json_t *string = text ? json_string_nocheck(
                                sodium_bin2base64(text, room, (const uint8_t *)bytes, size, BASE64))
                          : NULL;
    free(text);
    return string;
}

/* These return nonzero if memory runs out, as Jansson does. */

static int set_data(json_t *texts, const char *key, json_t *others, const char *other_key,
                    const char *bytes, size_t size)
{
    json_t *text = json_stringn(bytes, size);
    return text ? json_object_set_new(texts, key, text)
                : json_object_set_new(others, other_key, in_base64(bytes, size));
}

static int set_files(json_t *line, const puzzled_job *job)
{
    json_t *texts = json_object(), *others = json_object();
    int error = 0;
    for (const puzzled_file *file = job->files; file < job->files + job->file_count; file++)
        error |= set_data(texts, file->name, others, file->name, file->data, file->size);
    error |= json_object_set_new(line, "files", texts);
    return error | json_object_set_new(line, "files_base64", others);
}

static int set_inputs(json_t *line, const command *from, const puzzled_job *job)
{
    /* A string, since many readers of JSON round numbers past 2^53. */
    if (command_is_for(from, "generate"))
        return json_object_set_new(line, "seed", json_sprintf("%" PRIu64, job->seed));
    int error = set_data(line, "puzzle", line, "puzzle_base64", job->puzzle, job->puzzle_size);
    if (command_is_for(from, "check"))
        error |= set_data(line, "answer", line, "answer_base64", job->answer, job->answer_size);
    if (*job->puzzle_name)
        error |= json_object_set_new(line, "puzzle_name", json_string(job->puzzle_name));
    return error | (job->file_count > 0 ? set_files(line, job) : 0);
}

char *record_write_job(const command *from, const puzzled_job *job, uint64_t id, size_t *size)
{
    json_t *options = json_object();
    int error = 0;
    for (const puzzled_option *each = from->program->options; each->name; each++)
        error |=
            json_object_set_new(options, each->name, json_string(command_option(job, each->name)));
    double seconds = job->host->time_left(job);
    json_t *line = json_pack("{sI ss ss so so}", "id", (json_int_t)id, "plugin",
                             from->program->name, "call", from->call, "options", options,
                             "time_left", isfinite(seconds) ? json_real(seconds) : json_null());
    char *text = line && !error && !set_inputs(line, from, job)
                     ? json_dumps(line, JSON_ENSURE_ASCII | JSON_REAL_PRECISION(9))
                     : NULL;
    json_decref(line);
    *size = text ? strlen(text) + 1 : 0;
    if (text)
        text[*size - 1] = '\n';
    return text;
}

/* Replies */

static const struct status {
    const char *name;
    puzzled_outcome outcome;
} statuses[] = {
    {"ok", PUZZLED_OK},
    {"in_progress", PUZZLED_OK},
    {"unsolvable", PUZZLED_UNSOLVABLE},
    {"wrong_answer", PUZZLED_WRONG_ANSWER},
    {"invalid_input", PUZZLED_INVALID_INPUT},
    {"unsupported", PUZZLED_UNSUPPORTED},
    {"too_large", PUZZLED_TOO_LARGE},
    {"gave_up", PUZZLED_GAVE_UP},
    {"timeout", PUZZLED_STOPPED},
    {"cancelled", PUZZLED_STOPPED},
    {"out_of_memory", PUZZLED_OUT_OF_MEMORY},
    {"plugin_failed", PUZZLED_FAILED},
};

/* One that is null counts as left out. */
static json_t *field(const json_t *record, const char *name)
{
    json_t *value = json_object_get(record, name);
    return json_is_null(value) ? NULL : value;
}

static bool says(const json_t *record, const char *name, const char *word)
{
    const char *text = json_string_value(field(record, name));
    return text && strcasecmp(text, word) == 0;
}

static const struct status *status_of(const json_t *record)
{
    for (size_t i = 0; i < COUNT(statuses); i++)
        if (!field(record, "status") || says(record, "status", statuses[i].name))
            return &statuses[i];
    return NULL;
}

static bool has_answer(const json_t *record)
{
    return field(record, "answer") || field(record, "answer_base64");
}

static bool check_record(const json_t *record, error_text *why)
{
    if (!status_of(record)) {
        error_text_set(why, "its status is none of ");
        for (size_t i = 0; i < COUNT(statuses); i++)
            error_text_append(why, "%s%s", i > 0 ? ", " : "", statuses[i].name);
        return false;
    }
    if (!has_answer(record) && !field(record, "status"))
        return refuse(why, "its answer is null, and it has no status");
    static const char *const numbers[] = {"objective", "bound", "steps"};
    for (size_t i = 0; i < COUNT(numbers); i++)
        if (field(record, numbers[i]) && !json_is_number(field(record, numbers[i])))
            return refuse(why, "its %s is not a number", numbers[i]);
    return !field(record, "sense") || says(record, "sense", "min") ||
           says(record, "sense", "max") || refuse(why, "its sense is neither min nor max");
}

static bool mentions(const char *line, size_t size, const char *key)
{
    return memmem(line, size, key, strlen(key)) != NULL;
}

record_kind record_read(const char *line, size_t size, uint64_t id, json_t **record,
                        error_text *why)
{
    json_error_t error;
    json_t *read = json_loadb(line, size, JSON_ALLOW_NUL, &error), *their_id = field(read, "id");
    if (!read && (mentions(line, size, "\"answer\"") || mentions(line, size, "\"status\""))) {
        error_text_set(why, "it is not JSON: %s", error.text);
        return RECORD_BROKEN;
    }
    bool is_reply =
        (has_answer(read) || json_object_get(read, "answer") || field(read, "status")) &&
        (!their_id || json_number_value(their_id) == (double)id);
    if (is_reply && check_record(read, why)) {
        *record = read;
        return says(read, "status", "in_progress") ? RECORD_IN_PROGRESS : RECORD_FINAL;
    }
    json_decref(read);
    return is_reply ? RECORD_BROKEN : RECORD_STRAY;
}

/* An answer that is no string, such as a list, is given as JSON. */
static puzzled_outcome write_answer(const json_t *record, const puzzled_job *job)
{
    const json_t *answer = field(record, "answer"), *coded = field(record, "answer_base64");
    size_t room = job->max_output, size = 0;
    char *out = job->host->reserve(job, room + 1);
    if (json_is_string(answer)) {
        if ((size = json_string_length(answer)) <= room)
            memcpy(out, json_string_value(answer), size);
    } else if (answer) {
        size = json_dumpb(answer, out, room, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    } else if (json_string_length(coded) / 4 * 3 > room + 2) {
        size = SIZE_MAX;
    } else if (coded &&
               (!json_is_string(coded) ||
                sodium_base642bin((uint8_t *)out, room + 1, json_string_value(coded),
                                  json_string_length(coded), "\r\n", &size, NULL, BASE64) != 0)) {
        return job->host->fail(job, PUZZLED_FAILED, "the program's answer_base64 is not base64");
    }
    if (size > room)
        return PUZZLED_TOO_LARGE;
    job->host->commit(job, size);
    return PUZZLED_OK;
}

static double number_in(const json_t *record, const char *name)
{
    return field(record, name) ? json_number_value(field(record, name)) : NAN;
}

static void state_facts(json_t *record, const puzzled_job *job, puzzled_sense sense)
{
    const puzzled_host *host = job->host;
    double steps = number_in(record, "steps");
    if (steps >= 0 && steps < 0x1p64)
        host->set_steps(job, (uint64_t)steps);
    if (field(record, "sense"))
        sense = says(record, "sense", "min") ? PUZZLED_MINIMIZE : PUZZLED_MAXIMIZE;
    if (field(record, "objective") || field(record, "bound"))
        host->set_objective(job, number_in(record, "objective"), number_in(record, "bound"), sense);

    const char *key;
    json_t *value, *details = field(record, "details"), *warnings = field(record, "warnings");
    json_object_foreach(details, key, value)
    {
        char *text = json_is_string(value) ? NULL : json_dumps(value, JSON_ENCODE_ANY);
        if (text || json_is_string(value))
            host->set_detail(job, key, "%s", text ? text : json_string_value(value));
        free(text);
    }
    for (size_t i = 0; i < json_array_size(warnings); i++)
        if (json_is_string(json_array_get(warnings, i)))
            host->warn(job, "%s", json_string_value(json_array_get(warnings, i)));
}

puzzled_outcome record_apply(json_t *record, const puzzled_job *job, puzzled_sense sense,
                             bool may_prove)
{
    puzzled_outcome outcome = status_of(record)->outcome, writing = write_answer(record, job);
    if (writing == PUZZLED_TOO_LARGE)
        return job->host->fail(job, writing,
                               "the answer is larger than the limit of %zu bytes (--max-answer)",
                               job->max_output);
    if (writing != PUZZLED_OK)
        return writing;
    state_facts(record, job, sense);

    bool is_early = json_is_true(field(record, "stopped_early"));
    bool is_final = !says(record, "status", "in_progress");
    if (outcome == PUZZLED_OK && has_answer(record) && (is_early || !is_final))
        job->host->publish(job);
    if (!is_final)
        return PUZZLED_OK;
    job->host->set_optimal(job, may_prove && !is_early && json_is_true(field(record, "optimal")));
    /* A program that plans by time_left stops a little before it is asked to. */
    if (outcome == PUZZLED_STOPPED || (is_early && outcome == PUZZLED_OK) ||
        (outcome == PUZZLED_UNSOLVABLE && (is_early || !may_prove)))
        outcome = job->host->should_stop(job) ? PUZZLED_STOPPED : PUZZLED_GAVE_UP;
    const char *message = json_string_value(field(record, "message"));
    return message && *message ? job->host->fail(job, outcome, "%s", message) : outcome;
}

#include "store/detach.h"

#include "base/amount.h"

#include <endian.h>
#include <sodium.h>
#include <sys/param.h>

/* SipHash, keyed with what came before. Digests are stored, so this must never change. */
static uint64_t mix(uint64_t before, const void *data, size_t size)
{
    uint64_t key[2] = {htole64(before)}, hash;
    crypto_shorthash((uint8_t *)&hash, size > 0 ? data : "", size, (const uint8_t *)key);
    return le64toh(hash);
}

static uint64_t mix_text(uint64_t before, const char *text)
{
    return mix(before, text, text ? strlen(text) : 0);
}

/* Tells a resend from another job under the same idempotency key. It covers what the plugin is
 * asked. The options are summed, since a map's order may differ from one sending to the next. */
static int64_t digest_of(const request *asked)
{
    const job_input *input = &asked->spec.input;
    uint64_t hash = input->seed;
    for (size_t i = 0; i < input->option_count; i++)
        hash += mix_text(mix_text(0, input->options[2 * i]), input->options[2 * i + 1]);
    hash = mix_text(hash, asked->plugin) + (uint64_t)asked->message->call_case;
    hash = mix_text(mix_text(mix_text(hash, input->format), input->output_format),
                    input->answer_format);
    hash = mix(hash, input->puzzle, input->puzzle_size);
    for (size_t i = 0; i < input->file_count; i++)
        hash =
            mix(mix_text(hash, input->files[i].name), input->files[i].data, input->files[i].size);
    return (int64_t)mix(hash, input->answer, input->answer_size);
}

static void reply_with_ticket(const calls *all, const detach_call *stored)
{
    ticket_text text = ticket_format(&stored->ticket, all->store_id);
    wire_reply reply = reply_saying(
        STATUS(OK), stored->lacks_plugin && stored->is_new
                        ? "this daemon lacks the plugin, so the job waits for one that has it"
                        : "");
    reply.ticket = text.chars;
    caller_reply(stored->call.caller, &reply, NO_MORE, REPLY_OF_JOB);
}

static void refuse_as_full(calls *all, const store_call *refused)
{
    error_text why;
    error_text_set(&why,
                   "the store is full (--max-store %s); it gains room as old results pass --keep",
                   format_bytes(all->config->store.max_bytes).chars);
    call_reply(refused, STATUS(BUSY), "%s", why.chars);
    if (all->clock->now >= all->next_full_warning) {
        log_warning("%s", why.chars);
        all->next_full_warning = all->clock->now + 60 * SECOND;
    }
}

static bool finish(calls *all, store_call *done)
{
    if (done->status == STATUS(OK))
        reply_with_ticket(all, (detach_call *)done);
    else if (done->status == STATUS(BAD_REQUEST))
        call_reply(done, done->status, "this idempotency key was already used for another job");
    else
        refuse_as_full(all, done);
    return true;
}

static wire_status check_size(size_t size, uint64_t max_store, error_text *why)
{
    uint64_t most = MIN(max_store - JOB_OVERHEAD, STORE_MAX_VALUE);
    if (size <= most)
        return STATUS(OK);
    error_text_set(why, "the job has %zu bytes, and a stored one may have %zu%s", size,
                   (size_t)most, most < STORE_MAX_VALUE ? " (--max-store)" : "");
    return STATUS(TOO_LARGE);
}

wire_status detach_job(calls *into, const caller *from, const request *asked, bool has_plugin,
                       error_text *why)
{
    static const call_type detaching = {CALL_DETACH, finish};
    wire_request kept = *asked->message;
    kept.id = 0;
    kept.idempotency_key = "";
    size_t size = puzzled__v1__request__get_packed_size(&kept);
    wire_status status = check_size(size, into->config->store.max_bytes, why);
    if (status != STATUS(OK))
        return status;

    const peer *who = &from->connection->peer;
    const char *key = asked->message->idempotency_key;
    const char *puzzle_name = kept.call_case == CALL(SOLVE) ? kept.solve->puzzle_name : "";
    lane_name waits_in;
    lane_name_join(&waits_in, asked->plugin, asked->spec.priority, who->identity);
    size_t texts = strlen(waits_in.chars) + strlen(who->name) + strlen(who->identity) +
                   strlen(kept.tag) + strlen(puzzle_name) + strlen(key) + 6;
    char *at;
    detach_call *added =
        call_new(&detaching, from, NULL, sizeof *added, texts + size, &at, &status, why);
    if (!added)
        return status;
    added->lane = append_text(&at, waits_in.chars);
    added->client = append_text(&at, who->name);
    added->owner = append_text(&at, who->identity);
    added->puzzle_name = append_text(&at, puzzle_name);
    added->timeout_ms = named_timeout_ms(&asked->spec);
    added->tag = append_text(&at, kept.tag);
    added->idempotency_key = *key ? append_text(&at, key) : NULL;
    added->digest = *key ? digest_of(asked) : 0;
    added->request = (wire_bytes){(uint8_t *)at, puzzled__v1__request__pack(&kept, (uint8_t *)at)};
    added->lacks_plugin = !has_plugin;
    calls_queue(into, &added->call);
    return STATUS(OK);
}

#include "store/sql/agenda.h"

#include "store/sql/claim.h"
#include "store/sql/ending.h"
#include "store/sql/fetch.h"
#include "store/sql/insert.h"
#include "store/sql/kill.h"
#include "store/sql/list.h"
#include "store/sql/saved.h"
#include "store/sql/schema.h"
#include "store/sql/upkeep.h"

static bool reconnect(session *own)
{
    store_round *round = own->round;
    round->has_reconnected = session_connect(own, &round->failure);
    round->failures += !round->has_reconnected;
    return round->has_reconnected;
}

static void save_work(session *own)
{
    if (STAILQ_EMPTY(&own->round->pieces))
        return;
    session_begin(own);
    save_pieces(own, &own->round->pieces);
    own->round->has_saved = session_commit(own);
}

/* The two share a commit, which halves the wait between one slow job and the next. */
static void record_and_claim(session *own)
{
    store_round *round = own->round;
    bool has_changes = !STAILQ_EMPTY(&round->outcomes);
    if (!has_changes && STAILQ_EMPTY(&round->claims))
        return;
    session_begin(own);
    record_outcomes(own, &round->outcomes);
    claim *each;
    STAILQ_FOREACH (each, &round->claims, next) {
        take_claim(own, each);
        has_changes |= !STAILQ_EMPTY(&each->jobs);
    }
    round->has_recorded = has_changes ? session_commit(own) : session_end_reading(own);
    if (round->has_recorded)
        return;
    own->may_have_strays |= !STAILQ_EMPTY(&round->claims);
    STAILQ_FOREACH (each, &round->claims, next)
        claim_clear(each);
}

static void do_parts(session *own)
{
    store_round *round = own->round;
    if (round->is_tick)
        report_and_tidy(own);
    store_new_jobs(own);
    kill_jobs(own);
    save_work(own);
    record_and_claim(own);
    fetch_jobs(own);
    list_jobs(own);

    /* What is heard from here on must lead to another round, and another survey. */
    session_listen(own);
    bool has_changed = round->has_written || round->is_tick || round->has_reconnected ||
                       own->heard.has_waiting || own->heard.changed.count > 0;
    round->wants_tick |= own->heard.has_kills;
    round->changed = own->heard.changed;
    own->heard = (news){0};
    if (has_changed)
        survey_lanes(own);
}

void agenda_run(session *own, store_round *round)
{
    own->round = round;
    for (call_kind kind = 0; kind < CALL_KINDS; kind++) {
        store_call *each;
        TAILQ_FOREACH (each, &round->calls[kind], link)
            each->status = STATUS(BUSY);
    }
    session_listen(own); /* which notices a connection that has been closed */
    if (round->is_tick && schema_has_changed(own->db))
        database_disconnect(own->db);
    if (database_is_connected(own->db) || reconnect(own))
        do_parts(own);
    round->is_connected = database_is_connected(own->db);
    memcpy(round->store_id, own->store_id, sizeof round->store_id);
}

/* The daemon's row stays, with its part of the totals, until another daemon takes that over. */
void agenda_leave(session *own)
{
    if (!database_is_connected(own->db))
        return;
    own->round = round_new();
    own->round->is_stopping = true;
    session_hurry(own);
    session_begin(own);
    release_jobs_of(own, own->id, false);
    session_commit(own);
    round_destroy(own->round);
}

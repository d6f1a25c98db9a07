/* Between a job's columns and C. */
#pragma once

#include "store/round.h"
#include "store/sql/database.h"

/* A ticket as two parameters, and a tenure as three. */
#define SQL_TICKET(of) sql_number((of)->row), sql_bytes((of)->secret, sizeof(of)->secret)
#define SQL_TENURE(of) SQL_TICKET(&(of)->ticket), sql_number((of)->claim)

/* Finds a job's row in the queue, if the tenure in the first three parameters still lasts. */
#define IN_TENURE " WHERE id = $1 AND secret = $2 AND claims = $3"

/* From `id, secret`, and from `id, secret, claims`. */
ticket ticket_from_columns(const sql_value *columns);
tenure tenure_from_columns(const sql_value *columns);

/* Adds the first column to a row_list. */
row_reader read_row_number;

/* The columns of a job_row, from puzzled_queue and from puzzled_finished. */
#define ANY_JOB                                                                                    \
    "id, secret, lane, client, owner, tag, puzzle_name, {now} - stored_at, run_ms, answer_count,"  \
    " objective"
#define QUEUED_JOB ANY_JOB ", state, 0, progress, size, timeout_ms, not_before - {now}, last_loss"
#define FINISHED_JOB ANY_JOB ", 4, status, NULL, 0, 0, 0, ''"

enum {
    JOB_ID,
    JOB_SECRET,
    JOB_LANE,
    JOB_CLIENT,
    JOB_OWNER,
    JOB_TAG,
    JOB_PUZZLE_NAME,
    JOB_AGE,
    JOB_RUN_TIME,
    JOB_ANSWER_COUNT,
    JOB_OBJECTIVE,
    JOB_LISTED_STATE,
    JOB_STATUS,
    JOB_PROGRESS,
    JOB_SIZE,
    JOB_TIMEOUT,
    JOB_PAUSE,
    JOB_LAST_LOSS,
    JOB_COLUMNS,
};

/* Adds those to the rows of a store_call. */
row_reader read_job_row;

/* The rules of jobs/selection.c, and their three parameters from a selection_call. PostgreSQL takes
 * a parameter's type from its first use, so that is always beside a column. */
#define MATCHES                                                                                    \
    "(owner = $1 OR $1 IS NULL) AND (tag = $2 OR $2 = '')"                                         \
    " AND (client = $3 OR $3 = '' OR substr(client, 1, length($3) + 1) = $3 || ':'"                \
    " AND substr(client, length($3) + 2) NOT LIKE '%:%')"
#define MATCHING(of) sql_text((of)->call.only_identity), sql_text((of)->tag), sql_text((of)->client)

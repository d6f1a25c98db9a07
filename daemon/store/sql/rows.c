#include "store/sql/rows.h"

#include "base/alloc.h"

#include <sys/param.h>

ticket ticket_from_columns(const sql_value *columns)
{
    ticket found = {.row = columns[0].number};
    memcpy(found.secret, columns[1].data, MIN(columns[1].size, sizeof found.secret));
    return found;
}

tenure tenure_from_columns(const sql_value *columns)
{
    return (tenure){ticket_from_columns(columns), columns[2].number};
}

void read_row_number(void *rows, const sql_value *columns)
{
    row_list_add(rows, columns[0].number);
}

void read_job_row(void *call, const sql_value *columns)
{
    size_t size = sizeof(job_row);
    for (int i = 0; i < JOB_COLUMNS; i++)
        size += columns[i].size + 1;
    job_row *row = must(malloc(size));
    *row = (job_row){
        .ticket = ticket_from_columns(columns),
        .state = (Puzzled__V1__JobState)columns[JOB_LISTED_STATE].number,
        .status = (wire_status)columns[JOB_STATUS].number,
        .age_ms = MAX(columns[JOB_AGE].number, 0),
        .run_ms = columns[JOB_RUN_TIME].number,
        .answer_count = columns[JOB_ANSWER_COUNT].number,
        .objective = columns[JOB_OBJECTIVE].is_null ? NAN : columns[JOB_OBJECTIVE].real,
        .needs = {columns[JOB_SIZE].number, columns[JOB_TIMEOUT].number},
        .pause_ms = columns[JOB_PAUSE].number,
    };
    char *at = (char *)(row + 1);
    row->lane = append_text(&at, columns[JOB_LANE].data);
    row->client = append_text(&at, columns[JOB_CLIENT].data);
    row->tag = append_text(&at, columns[JOB_TAG].data);
    row->puzzle_name = append_text(&at, columns[JOB_PUZZLE_NAME].data);
    row->last_loss = append_text(&at, columns[JOB_LAST_LOSS].data);
    row->progress = append_bytes(&at, columns[JOB_PROGRESS].data, columns[JOB_PROGRESS].size);
    STAILQ_INSERT_TAIL(&((store_call *)call)->rows, row, next);
}

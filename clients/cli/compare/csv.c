#include "csv.h"

#include "amounts.h"
#include "console.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A spreadsheet takes a cell that starts like a formula for one, even between quotes. */
static void put_text(FILE *file, const char *text)
{
    char *plain = printable(text);
    char first = plain[strspn(plain, " ")];
    fputs(first && strchr("=+-@", first) ? "\"'" : "\"", file);
    for (const char *at = plain; *at; at++) {
        if (*at == '"')
            fputc('"', file);
        fputc(*at, file);
    }
    fputc('"', file);
    free(plain);
}

void csv_start(FILE *file)
{
    fputs("file,plugin,status,optimal,stop_reason,objective,bound,seconds,cpu_seconds,"
          "peak_memory_bytes,message\n",
          file);
}

void csv_add(FILE *file, const subject *job, const puzzled_client_reply *reply)
{
    put_text(file, job->puzzle_file);
    fputc(',', file);
    put_text(file, job->request->plugin);
    fprintf(file, ",%s,%s,%s,%s,%s,%.6f,%.6f,%" PRIu64 ",",
            puzzled_client_status_name(reply->status), reply->optimal ? "true" : "false",
            puzzled_client_stop_reason_name(reply->stop_reason),
            number_text(reply->objective, "").chars, number_text(reply->bound, "").chars,
            (double)reply->solve_us / 1e6, (double)reply->cpu_us / 1e6, reply->peak_memory_bytes);
    put_text(file, reply->message);
    fputc('\n', file);
    fflush(file);
}

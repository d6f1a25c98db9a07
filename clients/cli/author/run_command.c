#include "run_command.h"

#include "console.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>

static bool is_plain(char byte)
{
    return isalnum((unsigned char)byte) || (byte && strchr("./_-+,:", byte));
}

/* A shell command that prints these bytes. */
static void put_printf(FILE *stream, const char *bytes, size_t size)
{
    fputs(size > 0 && *bytes == '-' ? "printf -- '" : "printf '", stream);
    for (size_t i = 0; i < size; i++) {
        if (bytes[i] == '\n')
            fputs("\\n", stream);
        else if (bytes[i] >= ' ' && bytes[i] <= '~' && !strchr("'\\%", bytes[i]))
            fputc(bytes[i], stream);
        else
            fprintf(stream, "\\%03o", (unsigned char)bytes[i]);
    }
    fputc('\'', stream);
}

/* These bytes, as part of one word. */
static void put_quoted(FILE *stream, const char *bytes, size_t size)
{
    size_t plain = 0;
    while (plain < size && is_plain(bytes[plain]))
        plain++;
    if (plain == size) {
        fwrite(bytes, 1, size, stream);
        return;
    }
    fputs("\"$(", stream);
    put_printf(stream, bytes, size);
    fputs(")\"", stream);
}

static void put_argument(FILE *stream, const char *before, const char *word)
{
    if (!word || !*word)
        return;
    fputs(before, stream);
    put_quoted(stream, word, strlen(word));
}

char *run_command(const char *file, const char *preload, const puzzled_client_request *job)
{
    char *command;
    size_t size;
    FILE *stream = allocated(open_memstream(&command, &size));
    if (job->kind != PUZZLED_CLIENT_GENERATE) {
        put_printf(stream, job->puzzle, job->puzzle_size);
        fputs(" | ", stream);
    }
    put_argument(stream, "LD_PRELOAD=", preload);
    fputs(preload ? " " : "", stream);
    /* Whoever had to name puzzlectl's folder does not have puzzled-run on PATH either. */
    put_quoted(stream, program_invocation_name,
               (size_t)(program_invocation_short_name - program_invocation_name));
    put_argument(stream, "puzzled-run ", file);
    put_argument(stream, " --format ", job->format);
    put_argument(stream, " --to ", job->output_format);
    put_argument(stream, " --answer-format ", job->answer_format);
    for (size_t i = 0; i < job->option_count; i++) {
        fprintf(stream, " -o %s=", job->options[i].key);
        put_argument(stream, "", job->options[i].value);
    }
    if (job->kind == PUZZLED_CLIENT_GENERATE)
        fprintf(stream, " --generate --seed %" PRIu64, job->seed);
    if (job->kind == PUZZLED_CLIENT_CHECK) {
        fputs(" --check <(", stream);
        put_printf(stream, job->answer, job->answer_size);
        fputc(')', stream);
    }
    fclose(stream);
    return allocated(command);
}

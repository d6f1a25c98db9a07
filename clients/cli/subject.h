/* What a reply answers. */
#pragma once

#include <puzzled/client.h>

typedef struct subject {
    const puzzled_client_request *request;
    const char *puzzle_file; /* NULL if it came from no file */
    const char *answer_file; /* NULL but for check */
    const char *output_file; /* where the answer has been saved, or NULL */
    bool is_text;            /* the puzzle is from --text */
    bool names_plugin;       /* in its record */

    /* For --follow. */
    bool goes_on;  /* the reply is only the best answer so far */
    bool is_shown; /* its answer has been printed already */

    /* For a line of `puzzlectl batch`. */
    uint64_t line;
    const char *id; /* NULL if it has none */
    size_t id_size;
    bool id_is_string; /* otherwise it is JSON already */
} subject;

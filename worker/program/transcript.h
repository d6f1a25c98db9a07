/* Reads what a solver prints, as it comes, by the patterns of NAME.conf: which of it is an answer
 * and which is log, what the answer is worth, and how the search has ended. */
#pragma once

#include "settings/settings.h"

typedef enum {
    STREAM_ANSWERS, /* the standard output, or else the file {answer} */
    STREAM_CHATTER, /* the standard output beside that file */
    STREAM_ERRORS,
    STREAM_COUNT
} stream_id;

/* A pattern sees this much of a longer line. */
enum { TRANSCRIPT_LINE_SIZE = 4096 };

typedef struct transcript {
    const puzzled_job *job;
    const program_settings *program;
    bool has_patterns, has_marks;
    struct line {
        size_t length; /* of all that has come of it */
        char text[TRANSCRIPT_LINE_SIZE + 1];
    } lines[STREAM_COUNT];

    /* What may turn out to be an answer, in the room for the job's output. */
    char *draft;
    size_t draft_size;
    bool is_drafting, has_overflowed;
    double objective, bound;

    size_t published;
    bool is_too_large; /* the answer is, so there is no use in reading on */
    bool says_optimal, says_stopped;
    /* From the first line to say unsolvable, invalid or gave_up; or else PUZZLED_OK. */
    puzzled_outcome verdict;
    error_text verdict_line;
} transcript;

/* With no `program`, there are no patterns. */
void transcript_begin(transcript *self, const puzzled_job *job, const program_settings *program);
void transcript_take(transcript *self, stream_id stream, const char *bytes, size_t size);
/* Takes a last line that has no end. */
void transcript_end_stream(transcript *self, stream_id stream);

/* Whether what is left would be an answer, if the program has ended in good order. */
bool transcript_has_draft(const transcript *self);
/* One of these ends the reading. They make what is left the job's output, or its log. */
void transcript_keep_draft(transcript *self);
void transcript_drop_draft(transcript *self);

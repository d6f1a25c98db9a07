/* Copies a plugin's NAME.d. Each version runs in a copy of its own, so that no edit reaches a job
 * before its trial, or after a refusal. Whatever is too large for the copy is a link to the
 * original. */
#pragma once

#include "registry/snapshot.h"

typedef struct data_copy {
    /* The caller sets these, keeps them alive, and leaves the rest zero. */
    const char *from, *to;
    const char *original; /* the NAME.d that links lead to, if `from` is itself a copy or not */
    bool wants_hash;

    /* Once it is done. It covers names, contents and links, and not where the folder lies. */
    char sha256[SHA256_HEX_SIZE];

    off_t bytes;
    int entries;
    string_list files; /* that are still to be filled */
    string_list lines; /* one for each entry that is done, for the hash */
    bool is_filling;   /* the last of `files` */
    int in, out;
    struct stat status;
    off_t left;
    crypto_hash_sha256_state hash;
} data_copy;

/* Each of these does one slice. The folder that is to hold `to` must exist. */
read_outcome data_copy_begin(data_copy *self, error_text *why);
read_outcome data_copy_continue(data_copy *self, error_text *why);

/* Call it however the copy went. It removes nothing from the disk. */
void data_copy_release(data_copy *self);

/* Links what lies beside the original, so that a path such as ../common/rules.py works. */
void data_copy_link_neighbours(const char *original, const char *parent_of_copy);

/* A hash table of links that are embedded in their records, so that adding a record allocates
 * nothing and removing it needs no search. It keeps hashes only, and several records may share one:
 * the caller compares the keys. It starts as zero. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/queue.h>

typedef struct table_link {
    LIST_ENTRY(table_link) chain;
    uint64_t hash;
} table_link;

typedef struct table {
    LIST_HEAD(table_bucket, table_link) * buckets;
    size_t bucket_count, count;
} table;

uint64_t table_hash(uint64_t seed, const void *key, size_t size);

void table_release(table *self);
void table_add(table *self, table_link *link, uint64_t hash);
void table_remove(table *self, table_link *link);

/* The first link with this hash, and the next with the same; NULL at the end. */
table_link *table_find(const table *self, uint64_t hash);
table_link *table_find_next(const table_link *link);

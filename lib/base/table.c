#include "base/table.h"

#include "base/alloc.h"

/* FNV-1a, with the high half folded into the low bits that choose the bucket. */
uint64_t table_hash(uint64_t seed, const void *key, size_t size)
{
    uint64_t hash = seed * UINT64_C(0x9e3779b97f4a7c15);
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)key)[i]) * UINT64_C(0x100000001b3);
    return hash ^ hash >> 32;
}

void table_release(table *self)
{
    free(self->buckets);
    *self = (table){0};
}

static struct table_bucket *bucket_for(const table *self, uint64_t hash)
{
    return &self->buckets[hash & (self->bucket_count - 1)];
}

static void grow(table *self)
{
    table old = *self;
    self->bucket_count = old.bucket_count ? 2 * old.bucket_count : 64;
    self->buckets = must(calloc(self->bucket_count, sizeof *self->buckets));
    for (size_t i = 0; i < old.bucket_count; i++) {
        for (table_link *link = LIST_FIRST(&old.buckets[i]), *next; link; link = next) {
            next = LIST_NEXT(link, chain);
            LIST_INSERT_HEAD(bucket_for(self, link->hash), link, chain);
        }
    }
    free(old.buckets);
}

void table_add(table *self, table_link *link, uint64_t hash)
{
    if (self->count++ == self->bucket_count)
        grow(self);
    link->hash = hash;
    LIST_INSERT_HEAD(bucket_for(self, hash), link, chain);
}

void table_remove(table *self, table_link *link)
{
    self->count--;
    LIST_REMOVE(link, chain);
}

static table_link *skip_to(table_link *link, uint64_t hash)
{
    while (link && link->hash != hash)
        link = LIST_NEXT(link, chain);
    return link;
}

table_link *table_find(const table *self, uint64_t hash)
{
    return self->count > 0 ? skip_to(LIST_FIRST(bucket_for(self, hash)), hash) : NULL;
}

table_link *table_find_next(const table_link *link)
{
    return skip_to(LIST_NEXT(link, chain), link->hash);
}

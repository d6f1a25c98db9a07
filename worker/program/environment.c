#include "environment.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool describes_a_job(const char *entry)
{
    static const char *const starts[] = {OPTION_PREFIX, "PUZZLED_ANSWER=", "PUZZLED_CACHE_DIR=",
                                         "PUZZLED_SEED=", "PUZZLED_TIME_LEFT="};
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++)
        if (strncmp(entry, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

void environment_begin(environment *self, size_t room)
{
    size_t count = 0;
    while (environ[count])
        count++;
    *self = (environment){.entries = calloc(count + room + 1, sizeof(char *))};
    self->lacks_memory = !self->entries;
    for (size_t i = 0; self->entries && i < count; i++)
        if (!describes_a_job(environ[i]))
            self->entries[self->count++] = environ[i];
    self->inherited = self->count;
}

void environment_release(environment *self)
{
    for (size_t i = self->inherited; i < self->count; i++)
        free(self->entries[i]);
    free(self->entries);
}

void environment_add(environment *self, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    if (self->lacks_memory || vasprintf(&self->entries[self->count], format, args) < 0)
        self->lacks_memory = true;
    else
        self->count++;
    va_end(args);
}

/* A shell cannot name a variable that has a hyphen. */
static char in_variable(char letter)
{
    return (char)(letter == '-' ? '_' : toupper((unsigned char)letter));
}

void environment_add_option(environment *self, const char *name, const char *value)
{
    environment_add(self, OPTION_PREFIX "%s=%s", name, value);
    if (self->lacks_memory)
        return;
    for (char *letter = self->entries[self->count - 1]; *letter != '='; letter++)
        *letter = in_variable(*letter);
}

bool environment_confuses(const char *one, const char *other)
{
    while (*one && in_variable(*one) == in_variable(*other))
        one++, other++;
    return *one == *other;
}

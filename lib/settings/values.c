#include "settings/values.h"

#include "base/amount.h"
#include "base/name.h"
#include "base/plugin_limits.h"
#include "settings/ini_text.h"

#include <ctype.h>

static const char *read_size(const char *value, void *target)
{
    return parse_bytes(value, target) && *(uint64_t *)target >= 1 << 20
               ? NULL
               : "a size from 1M to 1024G, such as 256M or 8G";
}

static const char *read_warm(const char *value, void *target)
{
    uint64_t *count = target;
    return parse_count(value, 10, count) && *count <= PLUGIN_MAX_WORKERS ? NULL : "0 to 4096";
}

static const char *read_workers(const char *value, void *target)
{
    return !read_warm(value, target) && *(uint64_t *)target > 0 ? NULL : "1 to 4096";
}

static const char *read_seconds(const char *value, void *target)
{
    return parse_seconds(value, target) && *(nanos *)target > 0
               ? NULL
               : "seconds above 0, such as 30 or 0.5";
}

static const char *read_text(const char *value, void *target)
{
    *(char **)target = must(strdup(value));
    return *value ? NULL : "some text";
}

static const char *read_version(const char *value, void *target)
{
    return !read_text(value, target) && strlen(value) <= NAME_MAX_LENGTH ? NULL : "1 to 63 bytes";
}

static const char *read_command(const char *value, void *target)
{
    program_command *command = target;
    *command = (program_command){must(strdup(value)), ini_text_split(value)};
    if (!command->words)
        return "a closing quote";
    return command->words[0] && *command->words[0] ? NULL : "a program and its arguments";
}

static const char *read_statuses(const char *value, void *target)
{
    const char *expected = "exit statuses from 0 to 255, such as 20 or 1, 2";
    if (!isdigit((unsigned char)*value))
        return expected;
    while (*value) {
        char *end;
        unsigned long status = strtoul(value, &end, 10);
        if (!isdigit((unsigned char)*value) || status > 255)
            return expected;
        ((exit_statuses *)target)->has[status] = true;
        value = end + strspn(end, ", \t");
    }
    return NULL;
}

/* Returns a copy of one item, without the blanks and quotes around it. */
static char *copy_item(const char *start, const char *end)
{
    while (end > start && isblank((unsigned char)end[-1]))
        end--;
    char *item = must(strndup(start, (size_t)(end - start)));
    const char *plain = ini_text_unquote(item);
    return memmove(item, plain, strlen(plain) + 1);
}

static const char *read_list(const char *value, void *target)
{
    while (*(value += strspn(value, ", \t"))) {
        const char *end = *value == '"' || *value == '\'' ? strchr(value + 1, *value) : value;
        if (!end)
            return "a closing quote";
        end += strcspn(end, ",");
        string_list_add(target, copy_item(value, end));
        value = end;
    }
    return ((string_list *)target)->count ? NULL : "one or more items, with commas between them";
}

static void release_text(void *target)
{
    free(*(char **)target);
}

static void release_command(void *target)
{
    program_command *command = target;
    free(command->line);
    free(command->words);
}

static void release_list(void *target)
{
    string_list_release(target);
}

const value_type size_value = {.read = read_size};
const value_type warm_value = {.read = read_warm};
const value_type workers_value = {.read = read_workers};
const value_type seconds_value = {.read = read_seconds};
const value_type statuses_value = {.read = read_statuses};
const value_type text_value = {.read = read_text, .release = release_text};
const value_type version_value = {.read = read_version, .release = release_text};
const value_type list_value = {.read = read_list, .release = release_list, .keeps_quotes = true};
const value_type command_value = {
    .read = read_command, .release = release_command, .keeps_quotes = true};

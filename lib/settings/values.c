#include "settings/values.h"

#include "base/amount.h"
#include "base/name.h"
#include "base/plugin_limits.h"
#include "settings/ini_text.h"

#include <ctype.h>
#include <signal.h>
#include <sys/param.h>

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

static const char *read_names(const char *value, void *target)
{
    const string_list *names = target;
    bool is_sound = !read_list(value, target);
    for (size_t i = 0; is_sound && i < names->count; i++)
        is_sound = *names->items[i] && !strpbrk(names->items[i], " \t=$*");
    return is_sound ? NULL : "names of variables, with commas between them";
}

static const char *read_suffixes(const char *value, void *target)
{
    const string_list *endings = target;
    bool is_sound = !read_list(value, target);
    for (size_t i = 0; is_sound && i < endings->count; i++)
        is_sound = *endings->items[i] == '.' && !strpbrk(endings->items[i], " \t/*") &&
                   strlen(endings->items[i]) <= NAME_MAX_LENGTH;
    return is_sound ? NULL : "endings of file names, such as .lp or .lp, .mps";
}

/* regcomp writes out what a count repeats, so a{999}{999}{999} would take gigabytes. */
static bool repeats_too_much(const char *pattern)
{
    double size = (double)strlen(pattern);
    for (const char *at = pattern; (at = strpbrk(at, "{+")); at++) {
        char *end;
        double least = (double)strtoul(at + 1, &end, 10);
        size *= *at == '+' ? (at > pattern && strchr(")+*?}", at[-1]) ? 2 : 1)
                           : 1 + MAX(least, *end == ',' ? (double)strtoul(end + 1, NULL, 10) : 0);
    }
    return size > 8192;
}

static const char *compile(const char *value, regex_t **target, int flags)
{
    regex_t pattern;
    if (repeats_too_much(value))
        return "a shorter expression, or one that repeats less";
    if (!*value || regcomp(&pattern, value, REG_EXTENDED | flags) != 0)
        return "a POSIX extended regular expression, as for grep -E";
    *target = memcpy(must(malloc(sizeof pattern)), &pattern, sizeof pattern);
    return NULL;
}

static const char *read_pattern(const char *value, void *target)
{
    return compile(value, target, REG_NOSUB);
}

static const char *read_capture(const char *value, void *target)
{
    const char *expected = compile(value, target, 0);
    if (!expected && (*(regex_t **)target)->re_nsub == 0)
        return "parentheses around the number, such as ^cost: (.*)";
    return expected;
}

static const char *read_sense(const char *value, void *target)
{
    bool is_min = strcasecmp(value, "min") == 0;
    *(puzzled_sense *)target = is_min ? PUZZLED_MINIMIZE : PUZZLED_MAXIMIZE;
    return is_min || strcasecmp(value, "max") == 0 ? NULL : "min or max";
}

static const char *read_signal(const char *value, void *target)
{
    const char *name = strncasecmp(value, "SIG", 3) == 0 ? value + 3 : value;
    for (int number = 1; number < NSIG; number++) {
        if (sigabbrev_np(number) && strcasecmp(sigabbrev_np(number), name) == 0) {
            *(int *)target = number;
            return NULL;
        }
    }
    return "a signal's name, such as TERM or INT";
}

static const char *read_boolean(const char *value, void *target)
{
    *(bool *)target = strcasecmp(value, "true") == 0;
    return *(bool *)target || strcasecmp(value, "false") == 0 ? NULL : "true or false";
}

static void release_pattern(void *target)
{
    regex_t *pattern = *(regex_t **)target;
    if (pattern)
        regfree(pattern);
    free(pattern);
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
const value_type names_value = {.read = read_names, .release = release_list, .keeps_quotes = true};
const value_type suffixes_value = {
    .read = read_suffixes, .release = release_list, .keeps_quotes = true};
const value_type pattern_value = {.read = read_pattern, .release = release_pattern};
const value_type capture_value = {.read = read_capture, .release = release_pattern};
const value_type sense_value = {.read = read_sense};
const value_type signal_value = {.read = read_signal};
const value_type boolean_value = {.read = read_boolean};

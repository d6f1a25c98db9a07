#include "settings/settings.h"

#include "base/alloc.h"
#include "base/amount.h"
#include "base/name.h"
#include "settings/ini_text.h"

#include <ctype.h>
#include <sys/param.h>

/* Each reader stores a key's value, and returns NULL or else what it expected. */
typedef const char *reader(char *value, void *target);

static const char *read_size(char *value, void *target)
{
    return parse_bytes(value, target) && *(uint64_t *)target >= 1 << 20
               ? NULL
               : "a size from 1M to 1024G, such as 256M or 8G";
}

static const char *read_warm(char *value, void *target)
{
    uint64_t *count = target;
    return parse_count(value, 10, count) && *count <= PLUGIN_MAX_WORKERS ? NULL : "0 to 4096";
}

static const char *read_workers(char *value, void *target)
{
    return !read_warm(value, target) && *(uint64_t *)target > 0 ? NULL : "1 to 4096";
}

static const char *read_seconds(char *value, void *target)
{
    return parse_seconds(value, target) && *(nanos *)target > 0
               ? NULL
               : "seconds above 0, such as 30 or 0.5";
}

static const char *read_text(char *value, void *target)
{
    *(char **)target = must(strdup(value));
    return *value ? NULL : "some text";
}

static const char *read_version(char *value, void *target)
{
    return !read_text(value, target) && strlen(value) <= NAME_MAX_LENGTH ? NULL : "1 to 63 bytes";
}

static const char *read_command(char *value, void *target)
{
    program_command *command = target;
    *command = (program_command){must(strdup(value)), ini_text_split(value)};
    if (!command->words)
        return "a closing quote";
    return command->words[0] && *command->words[0] ? NULL : "a program and its arguments";
}

static const char *read_statuses(char *value, void *target)
{
    const char *expected = "exit statuses from 0 to 255, such as 20 or 1, 2";
    if (!isdigit((unsigned char)*value))
        return expected;
    while (*value) {
        unsigned long status = isdigit((unsigned char)*value) ? strtoul(value, &value, 10) : 256;
        if (status > 255)
            return expected;
        ((exit_statuses *)target)->has[status] = true;
        value += strspn(value, ", \t");
    }
    return NULL;
}

typedef enum {
    KEY_MEMORY,
    KEY_WORKERS,
    KEY_TIMEOUT,
    KEY_MAX_TIMEOUT,
    KEY_LOAD_TIMEOUT,
    KEY_WARM,
    KEY_STACK,
    KEY_COMMAND, /* the keys from here on describe a program */
    KEY_CHECK_COMMAND,
    KEY_GENERATE_COMMAND,
    KEY_OK_EXIT,
    KEY_UNSOLVABLE_EXIT,
    KEY_INVALID_EXIT,
    KEY_WRONG_EXIT,
    KEY_VERSION,
    KEY_SUMMARY,
    KEY_EXAMPLE,
    KEY_COUNT
} key_id;

#define LIMIT(field, read)                                                                         \
    {                                                                                              \
#field, read, offsetof(plugin_settings, limits.field)                                      \
    }
#define PROGRAM(field, read)                                                                       \
    {                                                                                              \
#field, read, offsetof(plugin_settings, program.field)                                     \
    }

static const struct key {
    const char *name;
    reader *read;
    size_t offset;
} keys[KEY_COUNT] = {
    [KEY_MEMORY] = LIMIT(memory, read_size),
    [KEY_WORKERS] = LIMIT(workers, read_workers),
    [KEY_TIMEOUT] = LIMIT(timeout, read_seconds),
    [KEY_MAX_TIMEOUT] = LIMIT(max_timeout, read_seconds),
    [KEY_LOAD_TIMEOUT] = LIMIT(load_timeout, read_seconds),
    [KEY_WARM] = LIMIT(warm, read_warm),
    [KEY_STACK] = LIMIT(stack, read_size),
    [KEY_COMMAND] = PROGRAM(command, read_command),
    [KEY_CHECK_COMMAND] = PROGRAM(check_command, read_command),
    [KEY_GENERATE_COMMAND] = PROGRAM(generate_command, read_command),
    [KEY_OK_EXIT] = PROGRAM(ok_exit, read_statuses),
    [KEY_UNSOLVABLE_EXIT] = PROGRAM(unsolvable_exit, read_statuses),
    [KEY_INVALID_EXIT] = PROGRAM(invalid_exit, read_statuses),
    [KEY_WRONG_EXIT] = PROGRAM(wrong_exit, read_statuses),
    [KEY_VERSION] = PROGRAM(version, read_version),
    [KEY_SUMMARY] = PROGRAM(summary, read_text),
    [KEY_EXAMPLE] = PROGRAM(example, read_text),
};

typedef struct parser {
    plugin_settings *settings;
    unsigned line_of[KEY_COUNT]; /* 0 for a key that the file leaves out */
} parser;

static void *field_of(const parser *self, key_id key)
{
    return (char *)self->settings + keys[key].offset;
}

/* Takes "Max-Timeout" for max_timeout. Returns KEY_COUNT if there is no such key. */
static key_id find_key(const char *name)
{
    char plain[32];
    snprintf(plain, sizeof plain, "%.31s", name);
    for (char *dash; (dash = strchr(plain, '-'));)
        *dash = '_';
    key_id key = 0;
    while (key < KEY_COUNT && strcasecmp(keys[key].name, plain) != 0)
        key++;
    return key;
}

static bool take_key(parser *self, const ini_entry *entry, error_text *why)
{
    key_id key = find_key(entry->key);
    if (key == KEY_COUNT) {
        error_text_set(why, "there is no setting \"%s\"; there are ", entry->key);
        for (key = 0; key < KEY_COUNT; key++)
            error_text_append(why, "%s, ", keys[key].name);
        error_text_append(why, "and the sections [environment] and [options]");
        return false;
    }
    if (self->line_of[key])
        return refuse(why, "%s is already set on line %u; remove one", keys[key].name,
                      self->line_of[key]);
    self->line_of[key] = entry->line;

    char *value = keys[key].read == read_command ? entry->value : ini_text_unquote(entry->value);
    const char *expected = keys[key].read(value, field_of(self, key));
    return !expected ||
           refuse(why, "%s: found \"%.200s\", expected %s", keys[key].name, value, expected);
}

static bool add_pair(setting_pairs *pairs, const ini_entry *entry, error_text *why)
{
    for (size_t i = 0; i < pairs->count; i++)
        if (strcmp(pairs->items[i].name, entry->key) == 0)
            return refuse(why, "%s is already set on line %u; remove one", entry->key,
                          pairs->items[i].line);
    if (pairs->count == SETTINGS_MAX_PAIRS)
        return refuse(why, "[%s] may have %d entries", entry->section, SETTINGS_MAX_PAIRS);
    pairs->items = must(reallocarray(pairs->items, pairs->count + 1, sizeof *pairs->items));
    pairs->items[pairs->count++] = (setting_pair){
        must(strdup(entry->key)), must(strdup(ini_text_unquote(entry->value))), entry->line};
    return true;
}

/* A setting that is added at the end of the file lands in its last section, and must not pass for
 * a variable or for an option of a program. */
static bool check_not_a_setting(const ini_entry *entry, error_text *why)
{
    key_id key = find_key(entry->key);
    return key == KEY_COUNT || strcmp(entry->key, keys[key].name) != 0 ||
           refuse(why,
                  "%s is a setting, but stands under [%s]; move it above the first section, "
                  "or rename it",
                  entry->key, entry->section);
}

static bool take_variable(parser *self, const ini_entry *entry, error_text *why)
{
    if (!*entry->key || entry->key[strcspn(entry->key, " \t")])
        return refuse(why, "found \"%s\", expected a variable's name alone", entry->key);
    return check_not_a_setting(entry, why) && add_pair(&self->settings->environment, entry, why);
}

static bool take_option(parser *self, const ini_entry *entry, error_text *why)
{
    if (!name_is_valid(entry->key))
        return refuse(why, "found \"%s\", expected an option's name: " NAME_RULE, entry->key);
    return (!self->line_of[KEY_COMMAND] || check_not_a_setting(entry, why)) &&
           add_pair(&self->settings->options, entry, why);
}

static bool take_entry(void *self, const ini_entry *entry, error_text *why)
{
    if (!*entry->section)
        return take_key(self, entry, why);
    if (strcasecmp(entry->section, "environment") == 0)
        return take_variable(self, entry, why);
    if (strcasecmp(entry->section, "options") == 0)
        return take_option(self, entry, why);
    return refuse(why,
                  "%s stands under [%s], and the only sections are [environment] and "
                  "[options]; settings go above the first section",
                  entry->key, entry->section);
}

static bool refuse_order(const parser *self, key_id lower, key_id upper, error_text *why)
{
    return refuse(why, "line %u: %s is more than %s",
                  MAX(self->line_of[lower], self->line_of[upper]), keys[lower].name,
                  keys[upper].name);
}

/* A default gives way to what the file says: `timeout = 7200` raises max_timeout to match. */
static bool reconcile_limits(const parser *self, error_text *why)
{
    plugin_limits *limits = &self->settings->limits;
    if (!self->line_of[KEY_TIMEOUT])
        limits->timeout = MIN(limits->timeout, limits->max_timeout);
    if (!self->line_of[KEY_MAX_TIMEOUT])
        limits->max_timeout = MAX(limits->timeout, limits->max_timeout);
    if (!self->line_of[KEY_WORKERS])
        limits->workers = MAX(limits->warm, limits->workers);

    if (limits->timeout > limits->max_timeout)
        return refuse_order(self, KEY_TIMEOUT, KEY_MAX_TIMEOUT, why);
    if (limits->warm > limits->workers)
        return refuse_order(self, KEY_WARM, KEY_WORKERS, why);
    return limits->stack <= limits->memory || refuse_order(self, KEY_STACK, KEY_MEMORY, why);
}

static bool check_apart(const parser *self, key_id a, key_id b, error_text *why)
{
    const exit_statuses *first = field_of(self, a), *second = field_of(self, b);
    for (int status = 0; status < 256; status++)
        if (first->has[status] && second->has[status])
            return refuse(why, "line %u: the exit status %d is in both %s and %s",
                          MAX(self->line_of[a], self->line_of[b]), status, keys[a].name,
                          keys[b].name);
    return true;
}

static bool check_program(const parser *self, error_text *why)
{
    for (key_id key = KEY_COMMAND; key < KEY_COUNT; key++)
        if (self->line_of[key] && !self->line_of[KEY_COMMAND])
            return refuse(why, "line %u: %s describes a program, and there is no command",
                          self->line_of[key], keys[key].name);
    for (key_id a = KEY_OK_EXIT; a < KEY_WRONG_EXIT; a++)
        for (key_id b = a + 1; b <= KEY_WRONG_EXIT; b++)
            if (!check_apart(self, a, b, why))
                return false;
    return true;
}

static bool check_bytes(const char *text, size_t size, error_text *why)
{
    if (size > SETTINGS_MAX_SIZE)
        return refuse(why, "it has more than %d KiB", SETTINGS_MAX_SIZE / 1024);
    return size == 0 || !memchr(text, '\0', size) ||
           refuse(why, "it has NUL bytes, as UTF-16 does; save it as UTF-8");
}

plugin_settings *settings_parse(const char *text, size_t size, const plugin_limits *defaults,
                                error_text *why)
{
    if (!check_bytes(text, size, why))
        return NULL;
    plugin_settings *self = NEW(plugin_settings, .text = must(strndup(size ? text : "", size)),
                                .size = size, .limits = *defaults);
    parser state = {.settings = self};
    if (ini_text_read(self->text, take_entry, &state, why) && reconcile_limits(&state, why) &&
        check_program(&state, why))
        return self;
    utf8_mend(why->chars, strlen(why->chars));
    settings_destroy(self);
    return NULL;
}

static void release_pairs(setting_pairs *pairs)
{
    for (size_t i = 0; i < pairs->count; i++) {
        free(pairs->items[i].name);
        free(pairs->items[i].value);
    }
    free(pairs->items);
}

static void release_command(program_command *command)
{
    free(command->line);
    free(command->words);
}

void settings_destroy(plugin_settings *self)
{
    if (!self)
        return;
    release_pairs(&self->environment);
    release_pairs(&self->options);
    release_command(&self->program.command);
    release_command(&self->program.check_command);
    release_command(&self->program.generate_command);
    free(self->program.version);
    free(self->program.summary);
    free(self->program.example);
    free(self->text);
    free(self);
}

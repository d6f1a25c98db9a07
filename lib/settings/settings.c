#include "settings/settings.h"

#include "base/alloc.h"
#include "base/name.h"
#include "settings/ini_text.h"

#include <sys/param.h>

/* The kinds of plugin that a key is for. */
enum { LIBRARY = 1, PROGRAM = 2, RACE = 4, WORKERS = LIBRARY | PROGRAM, ANY = WORKERS | RACE };

/* A setting that is added at the end of a file lands in its last section. A reserved key is a
 * mistake there. Reserve no further ones: files may already use their names for options. */
enum { RESERVED = 8 };

#define AT(field) offsetof(plugin_settings, field)

/* A new key needs a field in settings.h and a line here. */
static const struct key {
    const char *name;
    const value_type *type;
    size_t offset;
    unsigned flags;
} keys[] = {
    {"memory", &size_value, AT(limits.memory), WORKERS | RESERVED},
    {"workers", &workers_value, AT(limits.workers), WORKERS | RESERVED},
    {"timeout", &seconds_value, AT(limits.timeout), ANY | RESERVED},
    {"max_timeout", &seconds_value, AT(limits.max_timeout), ANY | RESERVED},
    {"load_timeout", &seconds_value, AT(limits.load_timeout), WORKERS | RESERVED},
    {"checkpoint_interval", &seconds_value, AT(limits.checkpoint_interval), WORKERS},
    {"warm", &warm_value, AT(limits.warm), WORKERS | RESERVED},
    {"stack", &size_value, AT(limits.stack), WORKERS | RESERVED},
    {"read", &list_value, AT(read), WORKERS},
    {"inherit", &names_value, AT(inherit), WORKERS},
    {"library", &text_value, AT(library), LIBRARY},
    {"race", &list_value, AT(race), RACE},
    {"command", &command_value, AT(program.command), PROGRAM | RESERVED},
    {"check_command", &command_value, AT(program.check_command), PROGRAM | RESERVED},
    {"generate_command", &command_value, AT(program.generate_command), PROGRAM | RESERVED},
    {"ok_exit", &statuses_value, AT(program.ok_exit), PROGRAM | RESERVED},
    {"unsolvable_exit", &statuses_value, AT(program.unsolvable_exit), PROGRAM | RESERVED},
    {"invalid_exit", &statuses_value, AT(program.invalid_exit), PROGRAM | RESERVED},
    {"wrong_exit", &statuses_value, AT(program.wrong_exit), PROGRAM | RESERVED},
    {"version", &version_value, AT(program.version), PROGRAM | RACE | RESERVED},
    {"summary", &text_value, AT(program.summary), PROGRAM | RACE | RESERVED},
    {"example", &text_value, AT(program.example), PROGRAM | RESERVED},
    {"suffix", &suffixes_value, AT(program.suffix), PROGRAM},
    {"answer_start", &pattern_value, AT(program.patterns[PATTERN_ANSWER_START]), PROGRAM},
    {"answer_end", &pattern_value, AT(program.patterns[PATTERN_ANSWER_END]), PROGRAM},
    {"objective", &capture_value, AT(program.patterns[PATTERN_OBJECTIVE]), PROGRAM},
    {"bound", &capture_value, AT(program.patterns[PATTERN_BOUND]), PROGRAM},
    {"optimal", &pattern_value, AT(program.patterns[PATTERN_OPTIMAL]), PROGRAM},
    {"unsolvable", &pattern_value, AT(program.patterns[PATTERN_UNSOLVABLE]), PROGRAM},
    {"invalid", &pattern_value, AT(program.patterns[PATTERN_INVALID]), PROGRAM},
    {"gave_up", &pattern_value, AT(program.patterns[PATTERN_GAVE_UP]), PROGRAM},
    {"stopped", &pattern_value, AT(program.patterns[PATTERN_STOPPED]), PROGRAM},
    {"sense", &sense_value, AT(program.sense), PROGRAM},
    {"stop_signal", &signal_value, AT(program.stop_signal), PROGRAM},
    {"stop_grace", &seconds_value, AT(limits.stop_grace), PROGRAM},
    {"resident", &boolean_value, AT(program.resident), PROGRAM},
};

enum { KEY_COUNT = sizeof keys / sizeof *keys };

typedef struct parser {
    plugin_settings *settings;
    unsigned lines[KEY_COUNT]; /* 0 for a key that the file leaves out */
} parser;

static void *field_of(plugin_settings *self, size_t key)
{
    return (char *)self + keys[key].offset;
}

/* Takes "Max-Timeout" for max_timeout. Returns KEY_COUNT if there is no such key. */
static size_t find_key(const char *name)
{
    char plain[32];
    snprintf(plain, sizeof plain, "%.31s", name);
    for (char *dash; (dash = strchr(plain, '-'));)
        *dash = '_';
    size_t key = 0;
    while (key < KEY_COUNT && strcasecmp(keys[key].name, plain) != 0)
        key++;
    return key;
}

/* Returns 0 if the file leaves the key out. */
static unsigned line_of(const parser *self, const char *name)
{
    size_t key = find_key(name);
    return key < KEY_COUNT ? self->lines[key] : 0;
}

static bool take_key(parser *self, const ini_entry *entry, error_text *why)
{
    size_t key = find_key(entry->key);
    if (key == KEY_COUNT) {
        error_text_set(why, "there is no setting \"%.100s\"; there are ", entry->key);
        for (key = 0; key < KEY_COUNT; key++)
            error_text_append(why, "%s, ", keys[key].name);
        error_text_append(why, "and the sections [environment] and [options]");
        return false;
    }
    if (self->lines[key])
        return refuse(why, "%s is already set on line %u; remove one", keys[key].name,
                      self->lines[key]);
    self->lines[key] = entry->line;

    const value_type *type = keys[key].type;
    const char *value = type->keeps_quotes ? entry->value : ini_text_unquote(entry->value);
    const char *expected = type->read(value, field_of(self->settings, key));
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

static bool check_not_a_setting(const ini_entry *entry, error_text *why)
{
    size_t key = find_key(entry->key);
    return key == KEY_COUNT || !(keys[key].flags & RESERVED) ||
           strcmp(entry->key, keys[key].name) != 0 ||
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
    return (!settings_name_a_program(self->settings) || check_not_a_setting(entry, why)) &&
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

static unsigned later_line(const parser *self, const char *a, const char *b)
{
    return MAX(line_of(self, a), line_of(self, b));
}

static bool refuse_order(const parser *self, const char *lower, const char *upper, error_text *why)
{
    return refuse(why, "line %u: %s is more than %s", later_line(self, lower, upper), lower, upper);
}

/* A default gives way to what the file says: `timeout = 7200` raises max_timeout to match. */
static bool reconcile_limits(const parser *self, error_text *why)
{
    plugin_limits *limits = &self->settings->limits;
    if (!line_of(self, "stop_grace"))
        limits->stop_grace = settings_name_a_program(self->settings) ? 2 * SECOND : 0;
    if (!line_of(self, "timeout"))
        limits->timeout = MIN(limits->timeout, limits->max_timeout);
    if (!line_of(self, "max_timeout"))
        limits->max_timeout = MAX(limits->timeout, limits->max_timeout);
    if (!line_of(self, "workers"))
        limits->workers = MAX(limits->warm, limits->workers);

    if (limits->timeout > limits->max_timeout)
        return refuse_order(self, "timeout", "max_timeout", why);
    if (limits->warm > limits->workers)
        return refuse_order(self, "warm", "workers", why);
    return limits->stack <= limits->memory || refuse_order(self, "stack", "memory", why);
}

static bool check_apart(const parser *self, size_t a, size_t b, error_text *why)
{
    const exit_statuses *first = field_of(self->settings, a), *second = field_of(self->settings, b);
    for (int status = 0; status < 256; status++)
        if (first->has[status] && second->has[status])
            return refuse(why, "line %u: the exit status %d is in both %s and %s",
                          MAX(self->lines[a], self->lines[b]), status, keys[a].name, keys[b].name);
    return true;
}

static bool check_statuses(const parser *self, error_text *why)
{
    for (size_t a = 0; a < KEY_COUNT; a++)
        for (size_t b = a + 1; b < KEY_COUNT; b++)
            if (keys[a].type == &statuses_value && keys[b].type == &statuses_value &&
                !check_apart(self, a, b, why))
                return false;
    return true;
}

static bool check_kind(const parser *self, error_text *why)
{
    unsigned kind = settings_name_a_race(self->settings)      ? RACE
                    : settings_name_a_program(self->settings) ? PROGRAM
                                                              : LIBRARY;
    const char *misfit = kind == RACE      ? "is not for a race; set it for each member"
                         : kind == PROGRAM ? "is not for a program; remove it, or the command"
                                           : "describes a program, and there is no command";
    for (size_t key = 0; key < KEY_COUNT; key++)
        if (self->lines[key] && !(keys[key].flags & kind))
            return refuse(why, "line %u: %s %s", self->lines[key], keys[key].name, misfit);
    const setting_pairs *variables = &self->settings->environment;
    return kind != RACE || variables->count == 0 ||
           refuse(why, "line %u: [environment] %s", variables->items[0].line, misfit);
}

static bool check_members(const parser *self, error_text *why)
{
    const string_list *members = &self->settings->race;
    unsigned line = line_of(self, "race");
    if (line && (members->count < 2 || members->count > RACE_MAX_MEMBERS))
        return refuse(why, "line %u: a race needs 2 to %d plugins, with commas between them", line,
                      RACE_MAX_MEMBERS);
    for (size_t i = 0; i < members->count; i++) {
        const char *name = members->items[i];
        if (!name_is_valid(name))
            return refuse(why, "line %u: race: found \"%.200s\", expected a plugin's name: %s",
                          line, name, NAME_RULE);
        if (string_list_has(&(string_list){members->items, i}, name))
            return refuse(why, "line %u: %s is in the race twice; remove one", line, name);
    }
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
        check_kind(&state, why) && check_statuses(&state, why) && check_members(&state, why))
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

void settings_destroy(plugin_settings *self)
{
    if (!self)
        return;
    release_pairs(&self->environment);
    release_pairs(&self->options);
    for (size_t key = 0; key < KEY_COUNT; key++)
        if (keys[key].type->release)
            keys[key].type->release(field_of(self, key));
    free(self->text);
    free(self);
}

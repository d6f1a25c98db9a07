#include "settings/settings.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <string.h>

static plugin_settings *parsed;
static error_text why;

static void forget(void)
{
    settings_destroy(parsed);
    parsed = NULL;
}

TestSuite(settings, .fini = forget);

static const plugin_settings *parse(const char *text)
{
    forget();
    parsed = settings_parse(text, strlen(text), &PLUGIN_DEFAULT_LIMITS, &why);
    cr_assert_not_null(parsed, "%s: %s", text, why.chars);
    return parsed;
}

Test(settings, an_empty_file_gives_the_defaults)
{
    const plugin_settings *settings = parse("");
    cr_assert_arr_eq(&settings->limits, &PLUGIN_DEFAULT_LIMITS, sizeof settings->limits);
    cr_assert_not(settings_name_a_program(settings));
}

Test(settings, a_file_reads_the_same_however_it_was_saved)
{
    const char *files[] = {
        "memory = 8G\nmax_timeout = 90\n[environment]\nA = b c\n[options]\ndepth = 20\n",
        "\xef\xbb\xbfmemory = 8G\r\nmax_timeout = 90\r\n[environment]\r\nA = b c\r\n[options]\r\n"
        "depth = 20",
        "memory=8G\rmax_timeout: 90\r[environment]\rA=b c\r[options]\rdepth=20\r",
        "# caf\xe9 = 1\n\nmemory = 8G ; plenty\n  max_timeout = 90\t# s\n [environment] ; a: b\n"
        "\tA = b c  \n; x\n[options]\n    depth = 20 #\n",
        "Memory = \"8G\"\nMAX-TIMEOUT = 90s\n[Environment]\nA = 'b c'\n[OPTIONS]\ndepth = \"20\"\n",
    };
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        const plugin_settings *settings = parse(files[i]);
        cr_assert_eq(settings->limits.memory, UINT64_C(8) << 30);
        cr_assert_eq(settings->limits.max_timeout, 90 * SECOND);
        cr_assert(settings->environment.count == 1 && settings->options.count == 1);
        cr_assert_str_eq(settings->environment.items[0].name, "A");
        cr_assert_str_eq(settings->environment.items[0].value, "b c");
        cr_assert_str_eq(settings->options.items[0].name, "depth");
        cr_assert_str_eq(settings->options.items[0].value, "20");
    }
}

Test(settings, a_value_keeps_what_is_not_a_comment)
{
    const char *cases[][2] = {
        {"a;b#c", "a;b#c"},
        {"problem #5", "problem #5"},
        {"\"a ; b\" ; c", "a ; b"},
        {"Knuth's ; isn't", "Knuth's"},
        {"x=1:y=2", "x=1:y=2"},
        {"; nothing", ""},
        {"' a '", " a "},
        {"\"a\" \"b\"", "\"a\" \"b\""},
        {"\"", "\""},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char text[100];
        snprintf(text, sizeof text, "[environment]\nA = %s\n", cases[i][0]);
        cr_assert_str_eq(parse(text)->environment.items[0].value, cases[i][1]);
    }
}

Test(settings, a_long_line_is_read_whole)
{
    char text[11000];
    snprintf(text, sizeof text, "; %05000d\n[environment]\nA = %05000d\nB = 2\n", 1, 1);
    const setting_pairs *variables = &parse(text)->environment;
    cr_assert_eq(variables->count, 2);
    cr_assert_eq(strlen(variables->items[0].value), 5000);
    cr_assert_eq(variables->items[1].line, 4);
}

Test(settings, a_command_is_split_as_a_shell_would_with_nothing_expanded)
{
    const program_settings *program =
        &parse("command = \"my prog\" -c 'a ; b' \"\" x\\ y \"q\\\"\\n\" $HOME ; note\n"
               "ok_exit = 0, 10\nunsolvable_exit = 20\n")
             ->program;
    const char *words[] = {"my prog", "-c", "a ; b", "", "x y", "q\"\\n", "$HOME"};
    for (size_t i = 0; i < 7; i++)
        cr_assert_str_eq(program->command.words[i], words[i]);
    cr_assert_null(program->command.words[7]);
    cr_assert(program->ok_exit.has[10] && program->unsolvable_exit.has[20]);
    cr_assert_not(program->ok_exit.has[20]);
}

Test(settings, a_list_is_split_at_commas)
{
    const string_list *members = &parse("race = a,b-1 , 'c', ; d")->race;
    cr_assert_eq(members->count, 3);
    cr_assert_str_eq(members->items[0], "a");
    cr_assert_str_eq(members->items[1], "b-1");
    cr_assert_str_eq(members->items[2], "c");
}

Test(settings, an_option_may_have_the_name_of_a_key_that_is_not_reserved)
{
    const plugin_settings *settings = parse("command = a\n[options]\nlibrary = x\nrace = y");
    cr_assert(settings->options.count == 2 && !settings->library && !settings->race.count);
}

Test(settings, a_default_gives_way_to_the_file)
{
    cr_assert_eq(parse("timeout = 7200")->limits.max_timeout, 7200 * SECOND);
    cr_assert_eq(parse("max_timeout = 2")->limits.timeout, 2 * SECOND);
    cr_assert_eq(parse("warm = 3")->limits.workers, 3);
}

Test(settings, a_mistake_names_its_line)
{
    const char *cases[][2] = {
        {"\r\n\r\nmemroy = 1G", "line 3: there is no setting \"memroy\"; there are memory, "},
        {"warm = 1\nmemory = lots", "line 2: memory: found \"lots\", expected a size"},
        {"memory = 512", "line 1: memory: found \"512\", expected a size from 1M"},
        {"workers = 0", "line 1: workers: found \"0\", expected 1 to 4096"},
        {"timeout =", "line 1: timeout: found \"\", expected seconds"},
        {"warm = 1\nmemory 8G\nx = 1", "line 2: expected KEY = VALUE"},
        {"warm = 1\n\fjunk", "line 2: expected KEY = VALUE"},
        {"[options\n", "line 1: expected KEY = VALUE"},
        {"[options] goal = any", "line 1: found \"goal = any\" after [options]; put it on"},
        {"race = a", "line 1: a race needs 2 to 16 plugins"},
        {"race = a b, c", "line 1: race: found \"a b\", expected a plugin's name"},
        {"race = a, b, a", "line 1: a is in the race twice"},
        {"race = a, 'b", "line 1: race: found \"a, 'b\", expected a closing quote"},
        {"race = a, b\nmemory = 1G", "line 2: memory is not for a race"},
        {"race = a, b\n[environment]\nA = 1", "line 3: [environment] is not for a race"},
        {"library = a.so\ncommand = a", "line 1: library is not for a program"},
        {"warm = 1\nwarm = 2", "line 2: warm is already set on line 1"},
        {"[options]\na = 1\na = 2", "line 3: a is already set on line 2"},
        {"[limits]\nmemory = 1G", "line 2: memory stands under [limits]"},
        {"[environment]\nmemory = 1G", "line 2: memory is a setting, but stands under"},
        {"command = a\n[options]\nstack = 1G", "line 3: stack is a setting, but stands under"},
        {"[environment]\nexport A = 1", "line 2: found \"export A\", expected a variable's"},
        {"[environment]\nA = caf\xe9", "line 2: it is not UTF-8"},
        {"[environment]\nA =\xc2\xa0x", "line 2: it has a no-break space"},
        {"[options]\nDepth = 1", "line 2: found \"Depth\", expected an option's name"},
        {"timeout = 9\nmax_timeout = 8", "line 2: timeout is more than max_timeout"},
        {"warm = 2\nworkers = 1", "line 2: warm is more than workers"},
        {"stack = 3G", "line 1: stack is more than memory"},
        {"command = a 'b", "line 1: command: found \"a 'b\", expected a closing quote"},
        {"command =", "line 1: command: found \"\", expected a program"},
        {"summary = x", "line 1: summary describes a program, and there is no command"},
        {"command = a\nok_exit = 256", "line 2: ok_exit: found \"256\", expected exit statuses"},
        {"command = a\nok_exit = 1\nwrong_exit = 1", "line 3: the exit status 1 is in both"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const char *text = cases[i][0], *start = cases[i][1];
        cr_assert_null(settings_parse(text, strlen(text), &PLUGIN_DEFAULT_LIMITS, &why), "%s",
                       text);
        cr_assert_eq(strncmp(why.chars, start, strlen(start)), 0, "%s", why.chars);
    }
}

Test(settings, what_is_not_a_small_text_is_refused)
{
    static const char huge[SETTINGS_MAX_SIZE + 1];
    cr_assert_null(settings_parse(huge, sizeof huge, &PLUGIN_DEFAULT_LIMITS, &why));
    cr_assert_str_eq(why.chars, "it has more than 64 KiB");
    cr_assert_null(settings_parse("\xff\xfew\0a\0", 6, &PLUGIN_DEFAULT_LIMITS, &why));
    cr_assert_not_null(strstr(why.chars, "UTF-16"));
}

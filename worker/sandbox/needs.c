#include "sandbox/needs.h"

#include "program/files.h"

#include <errno.h>
#include <fnmatch.h>
#include <glob.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

#define LIBRARY_INDEX "/etc/ld.so.cache"

static const char *const system_patterns[] = {
    "/{usr,bin,sbin,lib,lib32,lib64,libx32,nix/store,gnu/store}",
    "/dev/{zero,random,urandom}",
    "/proc",          /* Landlock and the monitor keep the entries of other processes from it */
    "/proc/self/exe", /* in which a sanitizer looks up names */
    "/sys/{devices/system/cpu,devices/system/node,kernel/mm,fs/cgroup}",
    "/etc/{ld.so.*,passwd,group,nsswitch.conf,localtime,timezone,locale.alias,os-release}",
    "/etc/{debian_version,mime.types,magic,terminfo,fonts,ssl/openssl.cnf,ssl/certs}",
    "/etc/{python3*,pypy3*,perl,java-*,R,octave*,julia}",
    "/var/{cache/fontconfig,lib/gems,lib/ghc}",
};

/* Never the whole prefix, which may be a home folder, or a project's with a venv made in it. */
#define SOFTWARE "bin sbin lib lib32 lib64 libexec include pyvenv.cfg"

/* Their folders hold code that the plugin is meant to load. */
static const char *const library_paths[] = {"LD_LIBRARY_PATH", "PYTHONPATH", "CLASSPATH",
                                            "NODE_PATH",       "PERL5LIB",   "RUBYLIB",
                                            "LOCPATH",         "TZDIR"};

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* Files that may be replaced */

static struct watched_file {
    char *path;
    ino_t inode;
} * watched;
static size_t watched_count;

static void watch(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return;
    watched = must(reallocarray(watched, watched_count + 1, sizeof *watched));
    watched[watched_count++] = (struct watched_file){must(strdup(path)), status.st_ino};
}

bool needs_have_changed(void)
{
    for (size_t i = 0; i < watched_count; i++) {
        struct stat status;
        if (stat(watched[i].path, &status) == 0 && status.st_ino != watched[i].inode)
            return true;
    }
    return false;
}

/* Installations */

/* Calls `visit` with each item of a list such as PATH, which may be NULL. */
static void for_each(const char *items, const char *separators, const char *context,
                     allow_list *list, void (*visit)(allow_list *, const char *, const char *))
{
    char *copy = must(strdup(items ? items : "")), *rest = copy;
    for (const char *item; (item = strsep(&rest, separators));)
        if (*item)
            visit(list, context, item);
    free(copy);
}

static void add_inside(allow_list *list, const char *folder, const char *name)
{
    char *path = join_path(folder, name);
    allow_list_add(&list->readable, path);
    free(path);
}

static bool has_entry(const char *folder, const char *name)
{
    char *path = join_path(folder, name);
    bool exists = access(path, F_OK) == 0;
    free(path);
    return exists;
}

/* Cuts the last name off a path, and returns that name. */
static const char *climb(char *path)
{
    char *slash = strrchr(path, '/');
    if (!slash)
        return "";
    *slash = '\0';
    return slash + 1;
}

/* `folder` is where programs lie. It belongs to an installation if it is PREFIX/bin. */
static void add_prefix(allow_list *list, const char *unused, const char *folder)
{
    (void)unused;
    char prefix[PATH_MAX];
    if (*folder != '/' || !realpath(folder, prefix) || strcmp(climb(prefix), "bin") != 0)
        return;
    for_each(SOFTWARE, " ", prefix, list, add_inside);
    /* ~/.local/share has the user's own data. */
    if (fnmatch("*/.local", prefix, 0) != 0)
        add_inside(list, prefix, "share");
    if (has_entry(prefix, "conda-meta"))
        allow_list_add(&list->readable, prefix);
    else if (has_entry(prefix, "release") && has_entry(prefix, "lib/modules"))
        add_inside(list, prefix, "conf"); /* a JDK */
}

/* A venv's pyvenv.cfg names the folder of the Python that made it. */
static void add_venv_base(allow_list *list, const char *folder)
{
    char *path = join_path(folder, "../pyvenv.cfg"), line[PATH_MAX], home[PATH_MAX];
    FILE *file = fopen(path, "re");
    while (file && fgets(line, sizeof line, file))
        if (sscanf(line, "home = %4095[^\r\n]", home) == 1)
            add_prefix(list, NULL, home);
    if (file)
        fclose(file);
    free(path);
}

static void add_installation(allow_list *list, const char *unused, const char *folder)
{
    add_prefix(list, unused, folder);
    if (*folder == '/')
        add_venv_base(list, folder);
}

/* Both where it is found and where its links lead. */
static void add_program(allow_list *list, const char *path)
{
    char found[PATH_MAX], real[PATH_MAX];
    if (!realpath(path, real))
        return;
    allow_list_add(&list->readable, real);
    snprintf(found, sizeof found, "%s", path);
    add_installation(list, NULL, dirname(found));
    add_installation(list, NULL, dirname(real));
    if (path_is_within(real, "/opt") && strlen(real) > strlen("/opt")) {
        *strchrnul(real + strlen("/opt/"), '/') = '\0';
        allow_list_add(&list->readable, real);
    }
}

static void add_command(allow_list *list, const program_command *command, const char *data_dir)
{
    char path[PATH_MAX], interpreter[PATH_MAX];
    error_text ignored; /* the adapter will say it */
    if (!command->line)
        return;
    /* Such as the script in `python3 /srv/solve.py`. */
    for (char *const *word = command->words; *word; word++) {
        struct stat status;
        if (**word == '/' && stat(*word, &status) == 0 && S_ISREG(status.st_mode)) {
            allow_list_add(&list->readable, *word);
            if (word > command->words)
                watch(*word);
        }
    }
    if (!files_find_program(path, "", command->words[0], data_dir, &ignored))
        return;
    add_program(list, path);
    if (files_find_interpreter(interpreter, path))
        add_program(list, interpreter);
    if (!path_is_within(path, "/usr") && !path_is_within(path, "/bin")) {
        watch(path);
        watch(dirname(path));
    }
}

/* The rest */

static void add_system(allow_list *list)
{
    for (size_t i = 0; i < COUNT(system_patterns); i++) {
        glob_t found = {0};
        glob(system_patterns[i], GLOB_BRACE | GLOB_NOSORT, NULL, &found);
        for (size_t k = 0; k < found.gl_pathc; k++)
            allow_list_add(&list->readable, found.gl_pathv[k]);
        globfree(&found);
    }
    allow_list_add(&list->excluded, "/usr/local/etc");
}

/* A search path can lead anywhere, and is no reason to open a home folder or /tmp. */
static void add_library_folder(allow_list *list, const char *user_home, const char *folder)
{
    char real[PATH_MAX], home[PATH_MAX];
    if (*folder == '/' && realpath(folder, real) && !string_list_has(&list->excluded, real) &&
        !path_is_within(P_tmpdir, real) &&
        !(realpath(user_home, home) && path_is_within(home, real)))
        allow_list_add(&list->readable, real);
}

static void exclude(allow_list *list, const char *unused, const char *path)
{
    (void)unused;
    if (!allow_list_add(&list->excluded, path) && *path == '/')
        string_list_add(&list->excluded, must(strdup(path))); /* it may be made later */
}

/* NAME.d need not exist for ../common to mean what lies beside it. */
static char *make_absolute(const char *path, const char *data_dir)
{
    if (*path == '/')
        return must(strdup(path));
    if (!path_is_within(path, "..") || access(data_dir, F_OK) == 0)
        return join_path(data_dir, path);
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", data_dir);
    return join_path(dirname(folder), path + 1);
}

static bool add_named(allow_list *list, const char *given, const char *data_dir, error_text *why)
{
    char *path = make_absolute(given, data_dir);
    bool exists = allow_list_add(&list->readable, path) ||
                  refuse(why, "read: cannot find %s: %s%s", path, strerror(errno),
                         strpbrk(given, "~$*") ? "; write the path out" : "");
    watch(path);
    free(path);
    return exists;
}

bool needs_list(allow_list *list, const channel_plugin *plugin, const plugin_settings *settings,
                const char *data_dir, error_text *why)
{
    for_each(plugin->private_paths, "\n", NULL, list, exclude);
    add_system(list);
    allow_list_add(&list->readable, plugin->data_dir);
    allow_list_add(&list->readable, data_dir);
    for (size_t i = 0; i < COUNT(library_paths); i++)
        for_each(getenv(library_paths[i]), ":", plugin->user_home, list, add_library_folder);

    if (settings_name_a_program(settings)) {
        watch(LIBRARY_INDEX);
        for_each(getenv("PATH"), ":", NULL, list, add_installation);
        add_command(list, &settings->program.command, data_dir);
        add_command(list, &settings->program.check_command, data_dir);
        add_command(list, &settings->program.generate_command, data_dir);
        if (settings->program.example && *settings->program.example == '/')
            allow_list_add(&list->readable, settings->program.example);
    }
    for (size_t i = 0; i < settings->read.count; i++)
        if (!add_named(list, settings->read.items[i], plugin->data_dir, why))
            return false;
    return true;
}

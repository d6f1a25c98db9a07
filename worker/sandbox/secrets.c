#include "sandbox/secrets.h"

#include "base/files.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>

static bool is_below(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && path[length] == '/';
}

static char *resolve(const char *real_folder, const char *name)
{
    char *path = join_path(real_folder, name), real[PATH_MAX];
    if (!realpath(path, real))
        return path; /* it may be made later */
    free(path);
    return must(strdup(real));
}

/* They may be backups of the store. And a rule keeps its file's space in use, so deleting one that
 * had a rule would not help a store whose disk is full. */
static void add_plain_files(string_list *secrets, const char *folder)
{
    string_list names = {0};
    folder_list(folder, &names);
    for (size_t i = 0; i < names.count; i++) {
        char *path = join_path(folder, names.items[i]);
        struct stat status;
        if (lstat(path, &status) == 0 && S_ISREG(status.st_mode))
            string_list_add(secrets, path);
        else
            free(path);
    }
    string_list_release(&names);
}

static void add_state(string_list *secrets, const char *state_dir)
{
    static const char *const sqlite_endings[] = {"", "-journal", "-shm", "-wal"};
    char *store = resolve(state_dir, "jobs.sqlite"), *path;
    for (size_t i = 0; i < sizeof sqlite_endings / sizeof *sqlite_endings; i++)
        string_list_add(secrets,
                        must(asprintf(&path, "%s%s", store, sqlite_endings[i]) < 0 ? NULL : path));
    free(store);
    add_plain_files(secrets, state_dir);
    string_list_add(secrets, resolve(state_dir, "crashes"));
    string_list_add(secrets, resolve(state_dir, "cache"));
}

string_list secrets_list(const channel_plugin *plugin)
{
    string_list secrets = {0};
    char real[PATH_MAX];
    if (!*plugin->state_dir || !realpath(plugin->state_dir, real))
        return secrets;
    add_state(&secrets, real);
    /* A rule holds for a file and not for its name. With a secret below /etc, a worker would lose
     * /etc/passwd or /etc/ld.so.cache whenever an update replaced them. */
    if (*plugin->key_file && realpath(plugin->key_file, real) && !is_below(real, "/etc"))
        string_list_add(&secrets, must(strdup(real)));
    return secrets;
}

static bool has_secret_below(const string_list *secrets, const char *path)
{
    for (size_t i = 0; i < secrets->count; i++)
        if (is_below(secrets->items[i], path))
            return true;
    return false;
}

/* The root's `path` is empty. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as a secret's path */
static bool visit(const char *path, const string_list *secrets, bool (*allow)(void *, const char *),
                  void *context)
{
    const char *name = *path ? path : "/";
    if (string_list_has(secrets, path))
        return true;
    if (!has_secret_below(secrets, path))
        return allow(context, name);

    struct dirent **entries;
    int count = scandir(name, &entries, folder_entry_is_real, NULL);
    if (count < 0 && errno == EACCES) {
        fprintf(stderr, "sandbox: cannot list %s, so the plugin may read all that is in it\n",
                name);
        return allow(context, name);
    }
    if (count < 0)
        return !file_error_may_pass(errno);
    bool is_done = true;
    for (int i = 0; i < count; i++) {
        char *inner = join_path(path, entries[i]->d_name);
        is_done = is_done && visit(inner, secrets, allow, context);
        free(inner);
        free(entries[i]);
    }
    free(entries);
    return is_done;
}

bool secrets_allow_the_rest(const string_list *secrets, bool (*allow)(void *, const char *path),
                            void *context)
{
    return visit("", secrets, allow, context);
}

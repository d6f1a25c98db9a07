#include "registry/archive.h"

#include "base/files.h"
#include "registry/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/sendfile.h>
#include <unistd.h>

#define FORMAT "1"

/* It is empty if it would be too long, and no call then finds it. */
typedef struct path {
    char chars[PATH_MAX];
} path;

static path inside(const char *folder, const char *name)
{
    path joined;
    if (!*folder || snprintf(joined.chars, PATH_MAX, "%s/%s", folder, name) >= PATH_MAX)
        joined.chars[0] = '\0';
    return joined;
}

static path folder_of(const config *settings, const char *name)
{
    const char *state = settings->state_dir ? settings->state_dir : "";
    return inside(inside(state, "versions/" FORMAT).chars, name);
}

/* Reading */

static path read_link(const char *folder, const char *name)
{
    path target = {""};
    (void)!readlink(inside(folder, name).chars, target.chars, PATH_MAX - 1);
    return target;
}

static void read_hash(const char *folder, const char *name, char hash[SHA256_HEX_SIZE])
{
    path target = read_link(folder, name);
    size_t length = strspn(target.chars, "0123456789abcdef");
    bool is_hash = length == SHA256_HEX_SIZE - 1 && !target.chars[length];
    snprintf(hash, SHA256_HEX_SIZE, "%.64s", is_hash ? target.chars : "");
}

void archive_read_index(const config *settings, const char *name, archive_index *index)
{
    path folder = folder_of(settings, name);
    read_hash(folder.chars, "serving", index->serving);
    read_hash(folder.chars, "previous", index->previous);
    read_hash(folder.chars, "rejected", index->rejected);
}

static read_outcome read_version(const config *settings, const char *name, const char *folder,
                                 version **restored, error_text *why)
{
    path file = read_link(folder, "file"), conf = read_link(folder, "settings-file"),
         data_dir = read_link(folder, "data-dir"), library = inside(folder, "library"),
         data = inside(folder, "data");
    if (!*file.chars || !*data_dir.chars)
        return READ_TOO_EARLY;
    plugin_settings *parsed;
    read_outcome outcome =
        snapshot_settings(inside(folder, "settings").chars, &settings->limits, &parsed, why);
    if (outcome != READ_DONE)
        return outcome;

    draft making;
    version *made = version_new(settings, name, file.chars, data_dir.chars);
    version_set_settings(made, *conf.chars ? conf.chars : NULL, parsed);
    outcome = draft_begin(&making, settings, made, library.chars, data.chars, why);
    while (outcome == READ_UNDER_WAY)
        outcome = draft_continue(&making, why);
    if (outcome == READ_DONE)
        *restored = draft_finish(&making);
    draft_abandon(&making);
    return outcome;
}

version *archive_restore(const config *settings, const char *name, const char *content,
                         error_text *why)
{
    path folder = inside(folder_of(settings, name).chars, content);
    version *restored = NULL;
    read_outcome outcome = read_version(settings, name, folder.chars, &restored, why);
    /* An unconfined plugin may have written to its data before that was kept. */
    if (restored && (!restored->confined || strcmp(restored->content, content) == 0)) {
        memcpy(restored->content, content, sizeof restored->content);
        return restored;
    }
    version_let_go(restored);
    if (outcome == READ_DONE || outcome == READ_TOO_EARLY) {
        error_text_set(why, "its copy in %s is missing or damaged", folder.chars);
        folder_remove(folder.chars);
    }
    errno = outcome == READ_DELAYED ? EAGAIN : EINVAL;
    return NULL;
}

/* Writing */

/* Puts the link in place in one step. An empty target removes it. */
static bool set_link(const char *folder, const char *name, const char *target)
{
    path link = inside(folder, name), next = inside(folder, ".link");
    if (!target || !*target)
        return unlink(link.chars) == 0 || errno == ENOENT;
    unlink(next.chars);
    return symlink(target, next.chars) == 0 && rename(next.chars, link.chars) == 0;
}

static int create(const char *folder, const char *name)
{
    return open(inside(folder, name).chars, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

static bool write_settings(const char *folder, const plugin_settings *settings)
{
    int fd = create(folder, "settings");
    if (fd < 0)
        return false;
    bool is_written = file_write_all(fd, settings->text, settings->size);
    return close(fd) == 0 && is_written;
}

static bool write_library(const char *folder, int snapshot_fd)
{
    int fd = create(folder, "library");
    if (fd < 0)
        return false;
    ssize_t count = 1;
    for (off_t offset = 0; count > 0;)
        count = sendfile(fd, snapshot_fd, &offset, 1 << 30);
    return close(fd) == 0 && count == 0;
}

static bool write_data(const char *folder, const version *kept)
{
    path to = inside(folder, "data");
    data_copy copy = {.from = kept->copy_dir, .to = to.chars, .original = kept->data_dir};
    error_text why;
    read_outcome outcome = data_copy_begin(&copy, &why);
    while (outcome == READ_UNDER_WAY)
        outcome = data_copy_continue(&copy, &why);
    data_copy_release(&copy);
    return outcome == READ_DONE;
}

/* It gets its name only once it is whole. */
static bool write_version(const char *parent, const char *folder, const version *kept)
{
    path next = inside(parent, "next-XXXXXX");
    return mkdtemp(next.chars) && write_settings(next.chars, kept->settings) &&
           (!settings_name_a_library(kept->settings) || write_library(next.chars, kept->fd)) &&
           (!kept->copy_dir || write_data(next.chars, kept)) && rename(next.chars, folder) == 0;
}

static void remove_others(const char *folder, const archive_index *index)
{
    string_list names = {0};
    folder_list(folder, &names);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        path each = inside(folder, name);
        struct stat status;
        /* NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): an array is never NULL */
        if (strcmp(name, index->serving) != 0 && strcmp(name, index->previous) != 0 &&
            lstat(each.chars, &status) == 0 && S_ISDIR(status.st_mode))
            folder_remove(each.chars);
    }
    string_list_release(&names);
}

void archive_keep(const config *settings, const version *serving, const archive_index *index)
{
    if (!settings->state_dir)
        return;
    path parent = folder_of(settings, serving->name);
    path folder = inside(parent.chars, serving->content);
    mkdir(inside(settings->state_dir, "versions").chars, 0700);
    mkdir(folder_of(settings, "").chars, 0700);
    mkdir(parent.chars, 0700);
    bool is_kept =
        (access(folder.chars, F_OK) == 0 || write_version(parent.chars, folder.chars, serving)) &&
        set_link(folder.chars, "file", serving->path) &&
        set_link(folder.chars, "settings-file", serving->settings_path) &&
        set_link(folder.chars, "data-dir", serving->data_dir) &&
        set_link(parent.chars, "rejected", index->rejected) &&
        set_link(parent.chars, "serving", index->serving) &&
        set_link(parent.chars, "previous", index->previous);
    if (!is_kept)
        log_warning("%s: cannot keep this version for after a restart, in %s: %s", serving->name,
                    parent.chars, strerror(errno));
    remove_others(parent.chars, index);
}

void archive_forget(const config *settings, const char *name)
{
    if (settings->state_dir)
        folder_remove(folder_of(settings, name).chars);
}

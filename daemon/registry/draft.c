#include "registry/draft.h"

#include "pool/work_folder.h"

#include <errno.h>
#include <sys/statvfs.h>
#include <unistd.h>

static read_outcome begin_adapter(draft *self, error_text *why)
{
    error_text cause;
    const char *adapter = self->config->program_adapter;
    read_outcome outcome = snapshot_begin(&self->library, adapter, &cause);
    if (outcome <= READ_DONE)
        return outcome;
    error_text_set(why, "it needs %s, which is missing or unusable (%s)", adapter, cause.chars);
    return outcome == READ_TOO_EARLY ? READ_DELAYED : outcome;
}

/* dlopen would say only that it failed to map a segment. */
static bool check_libraries_can_run(const draft *self, const char *work, error_text *why)
{
    struct statvfs disk;
    char *libraries = join_path(self->data_source, "lib");
    bool is_barred = !settings_name_a_program(self->version->settings) &&
                     statvfs(work, &disk) == 0 && disk.f_flag & ST_NOEXEC &&
                     access(libraries, F_OK) == 0;
    free(libraries);
    return !is_barred ||
           refuse(why,
                  "%s.d/lib is copied to %s, which is mounted noexec; give the daemon another %s",
                  self->version->name, work, self->config->state_dir ? "--state" : "TMPDIR");
}

static read_outcome begin_data(draft *self, error_text *why)
{
    version *made = self->version;
    struct stat status;
    if (stat(self->data_source, &status) != 0 || !S_ISDIR(status.st_mode))
        return READ_DONE;
    const char *work = work_folder(self->config, why);
    if (!work)
        return READ_DELAYED;
    if (!check_libraries_can_run(self, work, why))
        return READ_REFUSED;
    if (!version_make_room(made, work)) {
        error_text_set(why, "cannot make a folder in %s: %s", work, strerror(errno));
        return READ_DELAYED;
    }
    self->data = (data_copy){.from = self->data_source,
                             .to = made->copy_dir,
                             .original = made->data_dir,
                             .wants_hash = true};
    return data_copy_begin(&self->data, why);
}

static read_outcome after_library(draft *self, read_outcome outcome, error_text *why)
{
    if (outcome != READ_DONE)
        return outcome;
    self->version->fd = self->library.fd;
    return begin_data(self, why);
}

read_outcome draft_begin(draft *self, const config *settings, version *made, const char *library,
                         const char *data, error_text *why)
{
    *self = (draft){.version = made, .config = settings, .data_source = data};
    if (settings_name_a_race(made->settings))
        return READ_DONE;
    return after_library(self,
                         settings_name_a_program(made->settings)
                             ? begin_adapter(self, why)
                             : snapshot_begin(&self->library, library, why),
                         why);
}

read_outcome draft_continue(draft *self, error_text *why)
{
    if (self->library.is_under_way)
        return after_library(self, snapshot_continue(&self->library, why), why);
    return data_copy_continue(&self->data, why);
}

version *draft_finish(draft *self)
{
    version *made = version_hold(self->version);
    bool is_library = settings_name_a_library(made->settings);
    crypto_hash_sha256_state hash;
    crypto_hash_sha256_init(&hash);
    snapshot_hash_text(&hash, made->settings->text);
    snapshot_hash_text(&hash, self->data.sha256);
    snapshot_hash_text(&hash, is_library ? self->library.sha256 : "");
    snapshot_finish_hash(&hash, made->content);
    memcpy(made->sha256, is_library ? self->library.sha256 : made->content, sizeof made->sha256);

    if (made->copy_dir)
        data_copy_link_neighbours(made->data_dir, made->room);
    draft_abandon(self);
    return made;
}

void draft_abandon(draft *self)
{
    snapshot_abandon(&self->library);
    data_copy_release(&self->data);
    version_let_go(self->version);
    self->version = NULL;
}

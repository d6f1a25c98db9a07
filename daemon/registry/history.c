#include "registry/history.h"

void history_init(history *self, const config *settings, const char *name)
{
    *self = (history){.config = settings, .name = name};
    archive_read_index(settings, name, &self->index);
}

void history_release(history *self)
{
    version_let_go(self->serving);
    version_let_go(self->previous);
    self->serving = self->previous = NULL;
}

void history_add(history *self, version *accepted, const char *rejected)
{
    archive_index *index = &self->index;
    if (strcmp(accepted->content, index->serving) != 0) {
        version_let_go(self->previous);
        self->previous = self->serving;
        memcpy(index->previous, index->serving, sizeof index->previous);
        memcpy(index->serving, accepted->content, sizeof index->serving);
    } else {
        version_let_go(self->serving);
    }
    self->serving = version_hold(accepted);
    memmove(index->rejected, rejected, strlen(rejected) + 1);
    archive_keep(self->config, accepted, index);
}

void history_lift_rejection(history *self)
{
    bool had_one = *self->index.rejected;
    self->index.rejected[0] = '\0';
    if (had_one && self->serving)
        archive_keep(self->config, self->serving, &self->index);
}

void history_forget(history *self)
{
    history_release(self);
    self->index = (archive_index){0};
    archive_forget(self->config, self->name);
}

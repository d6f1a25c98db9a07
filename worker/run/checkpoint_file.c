#include "run/checkpoint_file.h"

#include "base/alloc.h"
#include "run/local_plugin.h"
#include "run/printer.h"

#include <err.h>
#include <errno.h>
#include <signal.h>
#include <unistd.h>

static char *path, *resumed;

/* By way of another name, so that the file is whole whenever the program is killed. */
static void save(const void *bytes, size_t size)
{
    char *draft;
    if (asprintf(&draft, "%s.XXXXXX", path) < 0)
        must(NULL);
    FILE *file = fdopen(mkstemp(draft), "w");
    bool is_written = file && fwrite(bytes, 1, size, file) == size;
    if (!file || fclose(file) != 0 || !is_written || rename(draft, path) != 0) {
        warn("warning: cannot save the checkpoint to %s", path);
        unlink(draft);
    }
    free(draft);
}

static void on_interrupt(int signal_number)
{
    (void)signal_number;
    solo_stop();
}

void checkpoint_file_use(solo_keeper *keeper, const char *file, nanos interval)
{
    /* A plugin may change the working folder. */
    char *folder = get_current_dir_name();
    path = *file == '/' || !folder ? must(strdup(file)) : join_path(folder, file);
    free(folder);
    resumed = local_read_file(path, PUZZLED_MAX_CHECKPOINT, &keeper->checkpoint_size);
    if (!resumed && errno != ENOENT)
        err(EXIT_BAD_INPUT, "%s", file);
    keeper->checkpoint = resumed;
    keeper->checkpoint_interval = interval;
    keeper->on_checkpoint = save;
    sigaction(
        SIGINT,
        &(struct sigaction){.sa_handler = on_interrupt, .sa_flags = SA_RESETHAND | SA_RESTART},
        NULL);
}

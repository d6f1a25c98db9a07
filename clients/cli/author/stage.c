#include "stage.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PRINTOUT_LINES = 12 };

/* Static, so that a signal handler can remove them. */
static char folder[PATH_MAX], file_link[PATH_MAX], data_link[PATH_MAX];

static void remove_folder(void)
{
    unlink(file_link);
    unlink(data_link);
    rmdir(folder);
}

static void remove_folder_and_die(int signal_number)
{
    remove_folder();
    raise(signal_number);
}

static void remove_folder_on_signals(void)
{
    const int signals[] = {SIGHUP, SIGINT, SIGPIPE, SIGTERM};
    struct sigaction once = {.sa_handler = remove_folder_and_die, .sa_flags = SA_RESETHAND}, old;
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        if (sigaction(signals[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
            sigaction(signals[i], &once, NULL);
}

static bool add_link(char link[PATH_MAX], const char *home, const char *name, const char *extension)
{
    char target[PATH_MAX];
    errno = ENAMETOOLONG;
    return snprintf(target, sizeof target, "%s/%s.%s", home, name, extension) < PATH_MAX &&
           snprintf(link, PATH_MAX, "%s/%s.%s", folder, name, extension) < PATH_MAX &&
           symlink(target, link) == 0;
}

static exit_status make_folder(const char *file, const char *name)
{
    char home[PATH_MAX], path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s.", (int)(basename(file) - file), file);
    if (access(file, F_OK) != 0 || !realpath(path, home))
        return complain(EXIT_USAGE, "%s: %s", file, strerror(errno));

    const char *parent = getenv("TMPDIR");
    parent = parent && *parent == '/' ? parent : P_tmpdir;
    snprintf(folder, sizeof folder, "%s/puzzlectl-XXXXXX", parent);
    remove_folder_on_signals();
    if (!mkdtemp(folder) || !add_link(file_link, home, name, "so") ||
        !add_link(data_link, home, name, "d"))
        return complain(EXIT_TROUBLE, "cannot make a folder in %s: %s", parent, strerror(errno));
    return EXIT_OK;
}

static exit_status start_daemon(stage *self, bool confined)
{
    self->log = tmpfile();
    if (!self->log)
        return complain(EXIT_TROUBLE, "cannot make a temporary file: %s", strerror(errno));

    /* With one worker, each job meets whatever the jobs before it left behind. */
    const char *flags[] = {"--plugins", folder, "--workers", "1", "--unconfined", self->name};
    exit_status status = private_daemon_start(&self->daemon.local, (words){flags, confined ? 4 : 6},
                                              fileno(self->log));
    if (status != EXIT_OK)
        return status;

    char error[512];
    const char *endpoint = self->daemon.local.endpoint;
    puzzled_client_config config = {
        .struct_size = sizeof config, .endpoints = &endpoint, .endpoint_count = 1};
    self->daemon.client = puzzled_client_new(&config, error, sizeof error);
    return self->daemon.client ? EXIT_OK : complain(EXIT_TROUBLE, "%s", error);
}

exit_status stage_open(stage *self, const char *file, bool confined)
{
    *self = (stage){.link = file_link};
    const char *name = basename(file), *extension = strrchr(name, '.');
    if (*name == '.' || !extension || strcmp(extension, ".so") != 0)
        return complain(EXIT_USAGE, "%s: expected a built plugin, whose file is NAME.so", file);
    self->name = allocated(strndup(name, (size_t)(extension - name)));
    exit_status status = make_folder(file, self->name);
    return status == EXIT_OK ? start_daemon(self, confined) : status;
}

void stage_close(stage *self)
{
    session_close(&self->daemon);
    remove_folder();
    if (self->log)
        fclose(self->log);
    free(self->name);
}

/* What the daemon has logged since the last look. */
static char *read_log(stage *self)
{
    /* A reply can overtake the log lines of the same turn of the daemon's loop. */
    puzzled_client_request ping = {.struct_size = sizeof ping, .kind = PUZZLED_CLIENT_PING};
    puzzled_client_reply_destroy(puzzled_client_call(self->daemon.client, &ping));

    struct stat file = {0};
    fstat(fileno(self->log), &file);
    size_t size = (size_t)(file.st_size - self->log_taken);
    char *text = allocated(calloc(size + 1, 1));
    ssize_t count = pread(fileno(self->log), text, size, self->log_taken);
    self->log_taken += count > 0 ? count : 0;
    return text;
}

/* The log has "LEVEL: NAME[PID]: TEXT" for each line that a worker prints. */
static const char *printed_text(const char *line, const char *name)
{
    const char *source = strstr(line, ": ");
    size_t length = strlen(name);
    if (!source || strncmp(source + 2, name, length) != 0 || source[2 + length] != '[')
        return NULL;
    const char *end = strstr(source, "]: ");
    return end ? end + 3 : NULL;
}

char *stage_take_printout(stage *self)
{
    const char *recent[PRINTOUT_LINES];
    char *log = read_log(self), *rest = log, *printout = NULL;
    size_t count = 0, size;
    for (const char *line, *text; (line = strsep(&rest, "\n"));)
        if ((text = printed_text(line, self->name)))
            recent[count++ % PRINTOUT_LINES] = text;

    FILE *stream = allocated(open_memstream(&printout, &size));
    for (size_t i = count > PRINTOUT_LINES ? count - PRINTOUT_LINES : 0; i < count; i++)
        fprintf(stream, "%s\n", recent[i % PRINTOUT_LINES]);
    fclose(stream);
    free(log);
    return allocated(printout);
}

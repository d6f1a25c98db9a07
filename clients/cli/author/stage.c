#include "stage.h"

#include "sanitizer.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEFAULT_TIMEOUT "5"

enum { PRINTOUT_LINES = 16 };

static char *path_of(const char *folder, const char *name, const char *extension)
{
    char *path;
    return allocated(asprintf(&path, "%s/%s%s", folder, name, extension) < 0 ? NULL : path);
}

static bool link_if_present(const stage *self, const char *home, const char *extension)
{
    char *target = path_of(home, self->name, extension);
    char *link = path_of(self->folder, self->name, extension);
    bool linked = access(target, F_OK) != 0 || symlink(target, link) == 0;
    free(target);
    free(link);
    return linked;
}

/* Inside the private daemon's folder, which is removed however this process ends. */
static exit_status make_folder(stage *self, const char *home)
{
    if (private_daemon_make_folder(&self->daemon.local) != EXIT_OK)
        return EXIT_TROUBLE;
    self->folder = path_of(self->daemon.local.folder, "plugins", "");
    if (mkdir(self->folder, 0700) != 0 || !link_if_present(self, home, ".so") ||
        !link_if_present(self, home, ".conf") || !link_if_present(self, home, ".d"))
        return complain(EXIT_TROUBLE, "cannot fill %s: %s", self->folder, strerror(errno));
    return EXIT_OK;
}

static void set_environment(stage *self)
{
    setenv("PUZZLED_TEST_PLUGIN", "1", true);
    char *stem = path_of(self->folder, self->name, "");
    self->is_sanitized = sanitizer_prepare(stem, &self->preload);
    free(stem);
}

static exit_status start_daemon(stage *self, bool confined)
{
    self->log = tmpfile();
    if (!self->log)
        return complain(EXIT_TROUBLE, "cannot make a temporary file: %s", strerror(errno));

    set_environment(self);
    char *state = path_of(self->daemon.local.folder, "state", "");
    /* With one worker, each job meets whatever the jobs before it left behind. */
    const char *flags[] = {
        "--state",   state, "--plugins", self->folder,    "--checkpoint-interval", "0.1",
        "--workers", "1",   "--timeout", DEFAULT_TIMEOUT, "--unconfined",          self->name};
    size_t count = sizeof flags / sizeof *flags - (confined ? 2 : 0);
    exit_status status =
        private_daemon_start(&self->daemon.local, (words){flags, count}, fileno(self->log));
    free(state);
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
    *self = (stage){.file = file};
    const char *name = basename(file), *extension = strrchr(name, '.');
    if (*name == '.' || !extension ||
        (strcmp(extension, ".so") != 0 && strcmp(extension, ".conf") != 0))
        return complain(EXIT_USAGE,
                        "%s: expected a built plugin's NAME.so, or a program's NAME.conf", file);
    self->name = allocated(strndup(name, (size_t)(extension - name)));

    char home[PATH_MAX], path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s.", (int)(name - file), file);
    if (access(file, F_OK) != 0 || !realpath(path, home))
        return complain(EXIT_USAGE, "%s: %s", file, strerror(errno));
    exit_status status = make_folder(self, home);
    return status == EXIT_OK ? start_daemon(self, confined) : status;
}

void stage_close(stage *self)
{
    session_close(&self->daemon);
    if (self->log)
        fclose(self->log);
    free(self->name);
    free(self->folder);
    free(self->preload);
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

static void note_denial(stage *self, const char *text)
{
    if (strncmp(text, SANDBOX_NOTE, strlen(SANDBOX_NOTE)) == 0)
        snprintf(self->note, sizeof self->note, "%s", text + strlen(SANDBOX_NOTE));
    char call[200]; /* or "reading PATH" */
    if (sscanf(text, DENIAL "%199[^,]", call) != 1)
        return;
    size_t length = strlen(call), used = strlen(self->denied);
    for (const char *at = self->denied; *at; at += strspn(at, ", ")) {
        size_t known = strcspn(at, ",");
        if (known == length && memcmp(at, call, length) == 0)
            return;
        at += known;
    }
    if (used + length + sizeof ", " <= sizeof self->denied)
        snprintf(self->denied + used, sizeof self->denied - used, "%s%s", used ? ", " : "", call);
}

/* The last lines say the most, except that a sanitizer's report starts with what matters. */
char *stage_take_printout(stage *self)
{
    const char *recent[PRINTOUT_LINES];
    char *log = read_log(self), *rest = log, *printout = NULL;
    size_t count = 0, size;
    bool in_report = false;
    for (const char *line, *text; (line = strsep(&rest, "\n"));) {
        if (!(text = printed_text(line, self->name)))
            continue;
        note_denial(self, text);
        if (!in_report && strstr(text, "ERROR: AddressSanitizer")) {
            in_report = true;
            count = 0;
        }
        if (*text && (!in_report || count < PRINTOUT_LINES))
            recent[count++ % PRINTOUT_LINES] = text;
    }

    if (count > 0) {
        FILE *stream = allocated(open_memstream(&printout, &size));
        for (size_t i = count > PRINTOUT_LINES ? count - PRINTOUT_LINES : 0; i < count; i++)
            fprintf(stream, "%s\n", recent[i % PRINTOUT_LINES]);
        fclose(stream);
    }
    free(log);
    return printout;
}

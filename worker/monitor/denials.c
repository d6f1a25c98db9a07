#include "monitor/denials.h"

#include "monitor/file_call.h"
#include "program/descendants.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#ifndef SECCOMP_IOCTL_NOTIF_SET_FLAGS /* from Linux 6.6 */
#define SECCOMP_IOCTL_NOTIF_SET_FLAGS _IOW('!', 4, uint64_t)
#define SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP 1UL
#endif

enum { MOST_NAMED_PATHS = 16 };

/* Some uses of these calls are allowed, so the name alone would mislead. */
static void describe_use(const struct seccomp_data *call, char *words, size_t size)
{
    int number = call->nr;
    if (number == SCMP_SYS(open) || number == SCMP_SYS(openat))
        snprintf(words, size, ", to write a file");
    else if (number == SCMP_SYS(clone))
        snprintf(words, size, ", to start a process");
    else if (number == SCMP_SYS(kill) || number == SCMP_SYS(tgkill))
        snprintf(words, size, ", to signal another process");
    else if (number == SCMP_SYS(prlimit64))
        snprintf(words, size, ", to change a limit");
    else if (number == SCMP_SYS(fcntl) || number == SCMP_SYS(ioctl))
        snprintf(words, size, ", with the command %#" PRIx32, (uint32_t)call->args[1]);
    else if (number == SCMP_SYS(prctl))
        snprintf(words, size, ", with the option %" PRIu32, (uint32_t)call->args[0]);
}

/* The log has the first denial of each call. */
static void name_call(denials *self, const char *name, const char *use)
{
    char deed[sizeof(denial)];
    snprintf(deed, sizeof deed, "%s%s", name, use);
    denial_board_post(self->board, false, deed);
    bool *is_named = &self->is_named[(unsigned)self->request->data.nr % DENIALS_CALL_NUMBERS];
    if (!*is_named)
        fprintf(stderr, "sandbox: denied %s\n", deed);
    *is_named = true;
}

static void name_reading(denials *self, const char *path)
{
    denial_board_post(self->board, true, path);
    if (self->named_paths.count == MOST_NAMED_PATHS || string_list_has(&self->named_paths, path))
        return;
    string_list_add(&self->named_paths, must(strdup(path)));
    fprintf(stderr, "sandbox: denied reading %s\n", path);
}

/* These judges return 0 to let the call go on, DONE if the monitor has acted for it, or its errno.
 */
enum { DONE = -1 };

static int deny_use(denials *self, const char *use)
{
    const struct seccomp_data *call = &self->request->data;
    char *name = seccomp_syscall_resolve_num_arch(call->arch, call->nr);
    if (!name)
        return ENOSYS; /* it is newer than libseccomp, and its callers know an older way */
    name_call(self, name, use);
    free(name);
    return EPERM;
}

static int deny(denials *self)
{
    char use[64] = "";
    describe_use(&self->request->data, use, sizeof use);
    return deny_use(self, use);
}

/* Before it reads /etc/passwd or /etc/group, glibc tries to reach nscd with this call, and does
 * well without. A plugin could make the very same call for ends of its own, so it is still noted.
 */
static bool may_be_lookup(const struct seccomp_data *call)
{
    return call->nr == SCMP_SYS(socket) && (int)call->args[0] == AF_UNIX &&
           (int)call->args[1] == (SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK);
}

static int deny_lookup(denials *self)
{
    if (!self->has_noted_lookup)
        fputs("sandbox: note: a Unix socket was not opened, which is normal when a user or a group "
              "is looked up\n",
              stderr);
    self->has_noted_lookup = true;
    return EPERM;
}

/* Of the worker's processes, but for the monitor. */
static bool is_member(pid_t pid)
{
    return pid > 0 && pid != getpid() && pid != gettid() && getpgid(pid) == getpgrp();
}

/* Landlock guards the memory and descriptors of processes outside the worker, but not their command
 * lines. And the worker's own memory has more jobs than its program's. /proc/self leads to the
 * monitor here. */
static bool is_strangers_entry(const denials *self, const char *path)
{
    pid_t pid = path_is_within(path, "/proc") && path[5] ? (pid_t)strtol(path + 6, NULL, 10) : 0;
    return pid > 0 && pid != getpid() &&
           (!is_member(pid) || (pid == getpgrp() && self->worker.has_children));
}

/* Landlock has the last word. This only foresees it, to name the path. */
static int judge_file(denials *self, file_call_kind kind)
{
    char path[PATH_MAX], use[sizeof(denial)];
    bool is_folder,
        is_adapter = self->worker.has_children && (pid_t)self->request->pid == getpgrp();
    if (is_adapter || !file_call_find(self->request, path, &is_folder) ||
        strcmp(path, "/dev/tty") == 0) /* which bash tries whenever it starts */
        return 0;
    bool is_stranger = is_strangers_entry(self, path);
    bool is_allowed = kind == FILE_CALL_READ ? allow_list_can_read(&self->files, path, is_folder)
                                             : allow_list_can_write(&self->files, path);
    if (is_allowed && !is_stranger)
        return 0;
    for (char *end; (end = strchr(path, '\n'));)
        *end = '?';
    snprintf(use, sizeof use, ", to %s %.200s", kind == FILE_CALL_READ ? "read" : "write", path);
    if (kind == FILE_CALL_READ && !is_stranger)
        name_reading(self, path);
    else
        deny_use(self, use);
    return is_stranger ? EACCES : 0;
}

/* The worker's processes may signal each other. One that believes that it leads a group stands for
 * itself and all that it has started. */
static int judge_signal(denials *self, pid_t target)
{
    const struct seccomp_data *call = &self->request->data;
    pid_t pid = (pid_t)llabs(target);
    if (pid > 1 && getpgid(pid) < 0)
        return ESRCH;
    if (!is_member(pid) || target == -getpgrp())
        return deny(self);
    if (target > 0 || call->nr != SCMP_SYS(kill))
        return 0;
    descendants_signal(pid, (int)call->args[1]);
    return kill(pid, (int)call->args[1]) == 0 ? DONE : errno;
}

static int judge(denials *self)
{
    const struct seccomp_data *call = &self->request->data;
    bool is_signal =
        call->nr == SCMP_SYS(kill) || call->nr == SCMP_SYS(tgkill) || call->nr == SCMP_SYS(tkill);
    if (is_signal && self->worker.has_children)
        return judge_signal(self, (pid_t)call->args[0]);
    bool may_be_allowed =
        self->worker.has_landlock && (self->worker.has_children || call->nr != SCMP_SYS(execve));
    file_call_kind kind = may_be_allowed ? file_call_kind_of(call) : FILE_CALL_NONE;
    if (kind != FILE_CALL_NONE)
        return judge_file(self, kind);
    if (may_be_allowed && file_call_do_instead(self->request, &self->files))
        return DONE;
    return may_be_lookup(call) ? deny_lookup(self) : deny(self);
}

static bool answer(denials *self)
{
    memset(self->request, 0, sizeof *self->request);
    if (seccomp_notify_receive(self->listener, self->request) != 0)
        return false;
    int verdict = judge(self);
    *self->response = (struct seccomp_notif_resp){
        .id = self->request->id,
        .error = verdict == DONE ? 0 : -verdict,
        .flags = verdict == 0 ? SECCOMP_USER_NOTIF_FLAG_CONTINUE : 0,
    };
    seccomp_notify_respond(self->listener, self->response);
    return true;
}

static void *answer_all(void *context)
{
    denials *self = context;
    /* It also fails when a signal has interrupted the call. */
    struct pollfd end = {self->listener, 0};
    while (answer(self) || poll(&end, 1, 0) <= 0)
        continue;
    return NULL;
}

bool denials_start(denials *self)
{
    /* The caller and this thread then hand one CPU back and forth, and wake no other. */
    ioctl(self->listener, SECCOMP_IOCTL_NOTIF_SET_FLAGS, SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP);
    pthread_t thread;
    return seccomp_notify_alloc(&self->request, &self->response) == 0 &&
           pthread_create(&thread, NULL, answer_all, self) == 0 && pthread_detach(thread) == 0;
}

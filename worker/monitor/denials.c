#include "monitor/denials.h"

#include "monitor/stray_write.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

bool denials_init(denials *self, int listener, worker_hello worker, const char *cache_dir)
{
    *self = (denials){.listener = listener, .worker = worker, .cache_dir = cache_dir};
    return seccomp_notify_alloc(&self->request, &self->response) == 0;
}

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

static bool *is_named(denials *self)
{
    return &self->is_named[(unsigned)self->request->data.nr % DENIALS_CALL_NUMBERS];
}

static void name_call(denials *self, const char *use)
{
    const struct seccomp_data *call = &self->request->data;
    char *name = seccomp_syscall_resolve_num_arch(call->arch, call->nr);
    if (name)
        fprintf(stderr, "sandbox: denied %s%s\n", name, use);
    else
        fprintf(stderr, "sandbox: denied syscall_%d\n", call->nr);
    free(name);
    *is_named(self) = true;
}

/* These judges return 0 to let the call go on, or else its errno. */

static int deny(denials *self)
{
    char use[64] = "";
    describe_use(&self->request->data, use, sizeof use);
    if (!*is_named(self))
        name_call(self, use);
    return EPERM;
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

static int leave_to_landlock(denials *self)
{
    char path[PATH_MAX], use[256];
    if (!*is_named(self) && stray_write_find(self->request, self->cache_dir, path)) {
        snprintf(use, sizeof use, ", to write %.*s", (int)MIN(strcspn(path, "\n"), 200), path);
        name_call(self, use);
    }
    return 0;
}

/* The worker's processes may signal each other. */
static int judge_signal(denials *self, pid_t target)
{
    if (target <= 0 || target == getpid())
        return deny(self);
    pid_t group = getpgid(target);
    return group == getpgrp() ? 0 : group < 0 ? ESRCH : deny(self);
}

static int judge(denials *self)
{
    const struct seccomp_data *call = &self->request->data;
    bool is_signal =
        call->nr == SCMP_SYS(kill) || call->nr == SCMP_SYS(tgkill) || call->nr == SCMP_SYS(tkill);
    if (is_signal && self->worker.has_children)
        return judge_signal(self, (pid_t)call->args[0]);
    if (self->worker.writes_files && stray_write_is_possible(call))
        return leave_to_landlock(self);
    return may_be_lookup(call) ? deny_lookup(self) : deny(self);
}

void denials_answer(denials *self)
{
    memset(self->request, 0, sizeof *self->request);
    if (seccomp_notify_receive(self->listener, self->request) != 0)
        return; /* a signal has interrupted the call */
    bool is_done =
        self->worker.writes_files && stray_write_do_instead(self->request, self->cache_dir);
    int error = is_done ? 0 : judge(self);
    *self->response = (struct seccomp_notif_resp){
        .id = self->request->id,
        .error = -error,
        .flags = error || is_done ? 0 : SECCOMP_USER_NOTIF_FLAG_CONTINUE,
    };
    seccomp_notify_respond(self->listener, self->response);
}

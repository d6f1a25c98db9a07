#include "monitor/denials.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool denials_init(denials *self, int listener, bool has_children)
{
    *self = (denials){.listener = listener, .has_children = has_children};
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

static void name_once(denials *self, const struct seccomp_data *call)
{
    bool *is_named = &self->is_named[(unsigned)call->nr % DENIALS_CALL_NUMBERS];
    if (*is_named)
        return;
    *is_named = true;
    char *name = seccomp_syscall_resolve_num_arch(call->arch, call->nr), use[64] = "";
    describe_use(call, use, sizeof use);
    if (name)
        fprintf(stderr, "sandbox: denied %s%s\n", name, use);
    else
        fprintf(stderr, "sandbox: denied syscall_%d\n", call->nr);
    free(name);
}

/* Returns 0 if the call signals one of the worker's own processes, or else its errno. */
static int judge(const denials *self, const struct seccomp_data *call)
{
    pid_t target = (pid_t)call->args[0];
    bool is_signal =
        call->nr == SCMP_SYS(kill) || call->nr == SCMP_SYS(tgkill) || call->nr == SCMP_SYS(tkill);
    if (!self->has_children || !is_signal || target <= 0 || target == getpid())
        return EPERM;
    pid_t group = getpgid(target);
    return group == getpgrp() ? 0 : group < 0 ? ESRCH : EPERM;
}

void denials_answer(denials *self)
{
    memset(self->request, 0, sizeof *self->request);
    if (seccomp_notify_receive(self->listener, self->request) != 0)
        return; /* a signal has interrupted the call */
    int error = judge(self, &self->request->data);
    if (error == EPERM)
        name_once(self, &self->request->data);
    *self->response = (struct seccomp_notif_resp){
        .id = self->request->id,
        .error = -error,
        .flags = error ? 0 : SECCOMP_USER_NOTIF_FLAG_CONTINUE,
    };
    seccomp_notify_respond(self->listener, self->response);
}

#include "host/crash_handler.h"

#include "channel/monitor_link.h"
#include "host/host.h"

#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>
#include <unwind.h>

enum { HANDLER_STACK = 128 * 1024, MONITOR_PATIENCE_MS = 10000, RED_ZONE = 64 * 1024 };

static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};

static struct {
    channel *shared;
    struct sigaction previous[NSIG];
    uintptr_t stack_top;
    uint64_t stack_size;

    _Atomic pid_t thread; /* the first one to crash */
    sigjmp_buf unwinding_failed;
    uintptr_t stack_pointer;
    crash_note note;
} crash;

/* Leaves out the handler's own frames. The first one after those was interrupted, and so points at
 * an instruction, while the others point just past a call. */
static _Unwind_Reason_Code add_frame(struct _Unwind_Context *frame, void *unused)
{
    (void)unused;
    int was_interrupted;
    uintptr_t address = _Unwind_GetIPInfo(frame, &was_interrupted);
    if (crash.note.frame_count == 0 && was_interrupted)
        crash.stack_pointer = _Unwind_GetCFA(frame);
    if (was_interrupted || (crash.note.frame_count > 0 && address))
        crash.note.frames[crash.note.frame_count++] = address - !was_interrupted;
    return crash.note.frame_count < CRASH_MAX_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/* The stack has passed most of its size, and the fault lies on it. */
static bool is_stack_overflow(uintptr_t fault)
{
    return crash.note.signal == SIGSEGV && crash.thread == getpid() && crash.stack_pointer &&
           crash.stack_top - crash.stack_pointer > crash.stack_size / 4 * 3 &&
           fault + RED_ZONE >= crash.stack_pointer && fault < crash.stack_top;
}

static void report_crash(const siginfo_t *info, bool lacked_memory)
{
    crash.note.signal = info->si_signo;
    crash.note.job_offset = (uintptr_t)host_running_job() - (uintptr_t)crash.shared->records;
    if (sigsetjmp(crash.unwinding_failed, true) == 0)
        _Unwind_Backtrace(add_frame, NULL);
    if (info->si_code == SI_USER && info->si_pid != getpid())
        crash.shared->control->signalled = true;
    else if (is_stack_overflow((uintptr_t)info->si_addr))
        crash.note.overflowed_stack = crash.stack_size;
    else if (lacked_memory)
        channel_note_starved(crash.shared);
    monitor_link_tell(&crash.note, sizeof crash.note, -1, MONITOR_PATIENCE_MS);
}

static void on_fatal_signal(int number, siginfo_t *info, void *context)
{
    (void)context;
    /* Many programs use malloc's NULL, or abort on it. That is still running out of memory. */
    bool lacked_memory = errno == ENOMEM;
    pid_t first = 0;
    if (atomic_compare_exchange_strong(&crash.thread, &first, gettid()))
        report_crash(info, lacked_memory);
    else if (first == gettid())
        siglongjmp(crash.unwinding_failed, 1); /* a smashed stack has led the unwinder astray */
    else
        sleep(MONITOR_PATIENCE_MS / 1000);

    /* The previous handlers are the default ones, or a sanitizer's, whose report should show the
     * real fault. That comes again on return, unless the signal was sent or is a trap. */
    for (size_t i = 0; i < sizeof fatal_signals / sizeof *fatal_signals; i++)
        sigaction(fatal_signals[i], &crash.previous[fatal_signals[i]], NULL);
    if (info->si_code <= 0 || number == SIGTRAP)
        raise(number);
}

void crash_handler_install(channel *shared)
{
    struct rlimit stack;
    getrlimit(RLIMIT_STACK, &stack);
    crash.shared = shared;
    crash.stack_size = stack.rlim_cur;
    crash.stack_top = (uintptr_t)__builtin_frame_address(0);

    static char handler_stack[HANDLER_STACK];
    sigaltstack(&(stack_t){.ss_sp = handler_stack, .ss_size = sizeof handler_stack}, NULL);
    struct sigaction action = {.sa_sigaction = on_fatal_signal,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
    for (size_t i = 0; i < sizeof fatal_signals / sizeof *fatal_signals; i++)
        sigaction(fatal_signals[i], &action, &crash.previous[fatal_signals[i]]);
}

#include "interrupt.h"

#include <signal.h>
#include <stddef.h>

static volatile sig_atomic_t has_come;

static void note(int signal_number)
{
    (void)signal_number;
    has_come = 1;
}

bool interrupt_catch(void)
{
    static bool is_catching;
    if (is_catching)
        return false;
    struct sigaction before;
    sigaction(SIGINT, NULL, &before);
    if (before.sa_handler != SIG_IGN)
        sigaction(SIGINT,
                  &(struct sigaction){.sa_handler = note, .sa_flags = SA_RESETHAND | SA_RESTART},
                  NULL);
    is_catching = true;
    return true;
}

bool interrupt_has_come(void)
{
    return has_come;
}

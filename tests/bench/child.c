#include "child.h"

#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static struct sockaddr_in loopback(int port)
{
    return (struct sockaddr_in){.sin_family = AF_INET,
                                .sin_port = htons((uint16_t)port),
                                .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
}

int child_free_port(void)
{
    struct sockaddr_in address = loopback(0);
    socklen_t size = sizeof address;
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(fd, (struct sockaddr *)&address, size) != 0 ||
        getsockname(fd, (struct sockaddr *)&address, &size) != 0)
        err(1, "no free port");
    close(fd);
    return ntohs(address.sin_port);
}

static pid_t start(void)
{
    pid_t pid = fork();
    if (pid < 0)
        err(1, "fork");
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        int nowhere = open("/dev/null", O_WRONLY);
        dup2(nowhere, STDOUT_FILENO);
        dup2(nowhere, STDERR_FILENO);
        closefrom(STDERR_FILENO + 1);
    }
    return pid;
}

pid_t child_exec(const char *const arguments[])
{
    pid_t pid = start();
    if (pid == 0)
        _exit(execvp(arguments[0], (char *const *)arguments));
    return pid;
}

pid_t child_fork(void (*serve)(int port), int port)
{
    pid_t pid = start();
    if (pid == 0) {
        serve(port);
        _exit(1);
    }
    return pid;
}

void child_await_port(int port)
{
    struct sockaddr_in address = loopback(port);
    for (int tries = 0; tries < 1000; tries++) {
        int fd = socket(AF_INET, SOCK_STREAM, 0);
        bool open = connect(fd, (struct sockaddr *)&address, sizeof address) == 0;
        close(fd);
        if (open)
            return;
        usleep(10 * 1000);
    }
    errx(1, "a server did not start on port %d; scripts/bench installs the peers", port);
}

void child_stop(pid_t pid)
{
    kill(pid, SIGKILL);
    waitpid(pid, NULL, 0);
}

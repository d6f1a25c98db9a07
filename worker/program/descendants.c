#include "descendants.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct process {
    pid_t pid, parent;
} process;

bool descendants_adopt(void)
{
    return prctl(PR_SET_CHILD_SUBREAPER, 1) == 0;
}

/* The file reads "PID (NAME) STATE PARENT ...", and the name may hold any byte. */
static pid_t parent_of(pid_t pid)
{
    char path[32], line[128] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    const char *name_end = read(fd, line, sizeof line - 1) > 0 ? strrchr(line, ')') : NULL;
    close(fd);
    return name_end && strlen(name_end) > 3 ? (pid_t)strtol(name_end + 3, NULL, 10) : 0;
}

/* Not every kernel lists a process's children, so this lists all processes. */
static process *list_processes(size_t *count)
{
    char *list = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&list, &size);
    DIR *folder = opendir("/proc");
    for (const struct dirent *entry; stream && folder && (entry = readdir(folder));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0)
            fwrite(&(process){pid, parent_of(pid)}, sizeof(process), 1, stream);
    }
    if (folder)
        closedir(folder);
    if (stream)
        fclose(stream);
    *count = list ? size / sizeof(process) : 0;
    return (process *)list;
}

void descendants_signal(pid_t ancestor, int signal_number)
{
    size_t count, found = 0, visited = 0;
    process *all = list_processes(&count);
    /* Breadth first. The descendants gather at the front, each after its parent. */
    for (pid_t parent = ancestor; parent; parent = visited < found ? all[visited++].pid : 0) {
        for (size_t i = found; i < count; i++) {
            process next = all[i];
            if (next.parent != parent)
                continue;
            kill(next.pid, signal_number);
            all[i] = all[found];
            all[found++] = next;
        }
    }
    free(all);
}

void descendants_end(void)
{
    /* Again and again, since one of them may fork between the listing and its signal. */
    for (pid_t ended; (ended = waitpid(-1, NULL, WNOHANG | __WALL)) >= 0;) {
        if (ended == 0) {
            descendants_signal(getpid(), SIGKILL);
            waitpid(-1, NULL, __WALL);
        }
    }
}

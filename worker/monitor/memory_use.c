#include "monitor/memory_use.h"

#include "base/alloc.h"
#include "base/process_use.h"
#include "channel/channel.h"
#include "settings/adapter.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <search.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define MEMFD "/memfd:"
#define INPUT MEMFD ADAPTER_INPUT_NAME
#define SHARED_ANONYMOUS "/dev/zero (deleted)"

typedef struct census {
    uint64_t bytes, private_bytes;
    uint64_t file_bytes; /* of the process that maps the most, since processes share libraries */
    cpu_use cpu;
    void *known_memfds; /* a tsearch tree of inodes: those that are counted, or never count */
} census;

typedef void process_counter(census *self, pid_t pid);

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static bool is_plugins_memfd(const char *path)
{
    return starts_with(path, MEMFD) && !starts_with(path, INPUT);
}

static int compare_inodes(const void *a, const void *b)
{
    return (*(const ino_t *)a > *(const ino_t *)b) - (*(const ino_t *)a < *(const ino_t *)b);
}

static bool is_known(const census *self, ino_t inode)
{
    return tfind(&inode, &self->known_memfds, compare_inodes) != NULL;
}

static void remember(census *self, ino_t inode)
{
    must(tsearch(NEW(ino_t, inode), &self->known_memfds, compare_inodes));
}

static void exempt(census *self, int fd)
{
    struct stat file;
    if (fstat(fd, &file) == 0)
        remember(self, file.st_ino);
}

static void count_open_memfds(census *self, pid_t pid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/fd", pid);
    DIR *fds = opendir(path);
    if (!fds)
        return;
    for (const struct dirent *fd; (fd = readdir(fds));) {
        char target[sizeof INPUT] = "";
        struct stat file;
        if (readlinkat(dirfd(fds), fd->d_name, target, strlen(INPUT)) > 0 &&
            is_plugins_memfd(target) && fstatat(dirfd(fds), fd->d_name, &file, 0) == 0 &&
            !is_known(self, file.st_ino)) {
            remember(self, file.st_ino);
            self->bytes += (uint64_t)file.st_blocks * 512;
        }
    }
    closedir(fds);
}

/* The bytes in a line such as "RssAnon:  12 kB", or 0 if the line has another name. */
static uint64_t bytes_in(const char *line, const char *name)
{
    return starts_with(line, name) ? strtoull(line + strlen(name), NULL, 10) * 1024 : 0;
}

static FILE *open_proc(pid_t pid, const char *file)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, file);
    return fopen(path, "re");
}

/* Too high, by the channel, by tmpfs files and by pages that two processes share. */
static void count_roughly(census *self, pid_t pid)
{
    FILE *status = open_proc(pid, "status");
    if (!status)
        return;
    for (char line[256]; fgets(line, sizeof line, status);) {
        uint64_t own = bytes_in(line, "RssAnon:") + bytes_in(line, "VmSwap:");
        self->private_bytes += own;
        self->file_bytes = MAX(self->file_bytes, bytes_in(line, "RssFile:"));
        self->bytes += own + bytes_in(line, "RssShmem:");
    }
    fclose(status);
}

static const char *next_word(const char *at)
{
    at += strcspn(at, " ");
    return at + strspn(at, " ");
}

/* `line` has the addresses, the rights such as "rw-p", the offset, device, inode and path. */
static bool map_counts(const census *self, const char *line)
{
    const char *rights = next_word(line), *number = next_word(next_word(next_word(rights)));
    const char *path = next_word(number);
    ino_t inode = strtoull(number, NULL, 10);
    bool is_private_copy = starts_with(rights, "rw-p") || starts_with(rights, "rwxp");
    return inode == 0 || is_private_copy || starts_with(path, SHARED_ANONYMOUS) ||
           (is_plugins_memfd(path) && !is_known(self, inode));
}

/* The kernel walks the page tables for this. Pss divides a page among those that share it. */
static void count_exactly(census *self, pid_t pid)
{
    FILE *maps = open_proc(pid, "smaps");
    if (!maps)
        return;
    char *line = NULL;
    bool counts = false;
    for (size_t room = 0; getline(&line, &room, maps) > 0;) {
        if (!isupper((unsigned char)*line))
            counts = map_counts(self, line);
        else if (counts)
            self->bytes += bytes_in(line, "Pss:") + bytes_in(line, "SwapPss:");
    }
    free(line);
    fclose(maps);
}

static void count_processes(census *self, pid_t worker, bool whole_group, process_counter *count)
{
    DIR *all = whole_group ? opendir("/proc") : NULL;
    count(self, worker);
    self->private_bytes = self->file_bytes = 0; /* the worker is no part of its program */
    if (!all)
        return;
    const pid_t monitor = getpid();
    for (const struct dirent *entry; (entry = readdir(all));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && pid != worker && pid != monitor && getpgid(pid) == worker)
            count(self, pid);
    }
    closedir(all);
}

static void count_quickly(census *self, pid_t pid)
{
    count_open_memfds(self, pid);
    count_roughly(self, pid);
    self->cpu.running += process_cpu_time(pid) + process_reaped_cpu_time(pid);
    self->cpu.waiting += process_waiting_time(pid);
}

static void count_fully(census *self, pid_t pid)
{
    count_open_memfds(self, pid);
    count_exactly(self, pid);
}

static census take_census(pid_t worker, bool whole_group, process_counter *count)
{
    census self = {0};
    exempt(&self, CHANNEL_MEMORY_FD);
    exempt(&self, CHANNEL_PLUGIN_FD);
    count_processes(&self, worker, whole_group, count);
    tdestroy(self.known_memfds, free);
    return self;
}

group_use memory_use_measure(pid_t worker, bool whole_group, uint64_t limit)
{
    census rough = take_census(worker, whole_group, count_quickly);
    if (rough.bytes > limit)
        rough.bytes = take_census(worker, whole_group, count_fully).bytes;
    return (group_use){rough.bytes, rough.private_bytes + rough.file_bytes, rough.cpu};
}

/* puzzled: takes jobs on a ZeroMQ socket, and has plugins in worker processes solve them.
 * docs/architecture.md follows a job and a reload through this folder. */

#include "base/amount.h"
#include "channel/channel.h"
#include "net/descriptors.h"
#include "server/flags.h"
#include "server/kernel.h"
#include "server/server.h"

#include <malloc.h>
#include <signal.h>
#include <sys/resource.h>

/* Below this, libzmq may abort while it starts, and no worker has room. */
enum { MIN_DESCRIPTORS = 48 };

static bool allow_many_clients(error_text *why)
{
    struct rlimit descriptors;
    getrlimit(RLIMIT_NOFILE, &descriptors);
    descriptors.rlim_cur = descriptors.rlim_max;
    setrlimit(RLIMIT_NOFILE, &descriptors);
    if (descriptors.rlim_max < MIN_DESCRIPTORS)
        return refuse(why,
                      "cannot work with %d descriptors; raise that limit (ulimit -n, or "
                      "LimitNOFILE) to at least %d",
                      (int)descriptors.rlim_max, MIN_DESCRIPTORS);
    descriptors_prepare();
    return true;
}

/* The limit on a file's size also holds for the memory that the daemon shares with a worker. */
static bool check_file_size_limit(const config *settings, error_text *why)
{
    struct rlimit file_size;
    getrlimit(RLIMIT_FSIZE, &file_size);
    uint64_t needed = channel_size(settings->max_request, settings->max_answer);
    return file_size.rlim_cur >= needed ||
           refuse(why,
                  "cannot share %s of memory with a worker, since the file size limit is %s; raise "
                  "that limit (ulimit -f, or LimitFSIZE), or lower --max-request and --max-answer",
                  format_bytes(needed).chars, format_bytes(file_size.rlim_cur).chars);
}

/* Large jobs then reuse warm pages, in libzmq too. The server gives them back when it is idle. */
static void keep_freed_memory(void)
{
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
    /* libzmq's thread frees each reply, and needs the arena's lock for one that is larger. */
    mallopt(M_MXFAST, 160);
}

int main(int argc, char **argv)
{
    static config settings;
    signal(SIGXFSZ, SIG_IGN); /* a write past the file size limit then fails, like any other */
    flags_read(&settings, argc, argv);
    log_start(settings.log_level, settings.log_format);
    keep_freed_memory();

    int status = EXIT_FAILURE;
    error_text why;
    if (kernel_check(&why) && allow_many_clients(&why) && check_file_size_limit(&settings, &why))
        status = server_run(&settings);
    else
        log_error("%s", why.chars);
    flags_release(&settings);
    return status;
}

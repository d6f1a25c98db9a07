/* puzzled: takes jobs on a ZeroMQ socket, and has plugins in worker processes solve them.
 * docs/architecture.md follows a job and a reload through this folder. */

#include "net/descriptors.h"
#include "server/flags.h"
#include "server/server.h"

#include <malloc.h>
#include <sys/resource.h>

static void allow_many_clients(void)
{
    struct rlimit descriptors;
    getrlimit(RLIMIT_NOFILE, &descriptors);
    descriptors.rlim_cur = descriptors.rlim_max;
    setrlimit(RLIMIT_NOFILE, &descriptors);
    descriptors_prepare();
}

/* Large jobs then reuse warm pages, in libzmq too. The server gives them back when it is idle. */
static void keep_freed_memory(void)
{
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
}

int main(int argc, char **argv)
{
    static config settings;
    flags_read(&settings, argc, argv);
    log_start(settings.log_level, settings.log_format);
    allow_many_clients();
    keep_freed_memory();

    int status = server_run(&settings);
    flags_release(&settings);
    return status;
}

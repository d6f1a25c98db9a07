#include "worker/loader.h"

#include "worker/host.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

extern const ElfW(Ehdr) __ehdr_start; /* this program's own, from the linker */

/* How long the file must be, by its own headers. */
static uint64_t promised_size(int fd, const ElfW(Ehdr) * header)
{
    uint64_t size = header->e_shoff + (uint64_t)header->e_shnum * header->e_shentsize;
    for (size_t i = 0; i < header->e_phnum; i++) {
        ElfW(Phdr) segment;
        uint64_t at = header->e_phoff + i * sizeof segment;
        bool whole = pread(fd, &segment, sizeof segment, (off_t)at) == sizeof segment;
        uint64_t end = whole ? segment.p_offset + segment.p_filesz : at + sizeof segment;
        size = end > size ? end : size;
    }
    return size;
}

/* dlopen does not notice a file that was cut short: it crashes, or runs zeros for code. */
static bool check_whole(int fd, error_text *why)
{
    struct stat file;
    ElfW(Ehdr) header = {0};
    if (fstat(fd, &file) != 0 || pread(fd, &header, sizeof header, 0) < 0)
        return refuse(why, "cannot read it: %s", strerror(errno));
    if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_type != ET_DYN)
        return refuse(why, "it is %s; build it with cc -shared -fPIC",
                      file.st_size ? "not a shared library" : "empty");
    bool has_header = (size_t)file.st_size >= sizeof header;
    /* For such a file, dlopen says that it does not exist. */
    if (has_header && (header.e_ident[EI_CLASS] != __ehdr_start.e_ident[EI_CLASS] ||
                       header.e_machine != __ehdr_start.e_machine))
        return refuse(why, "it was built for another kind of machine; rebuild it for this one");
    if (!has_header || (uint64_t)file.st_size < promised_size(fd, &header))
        return refuse(why, "it is cut short after %jd bytes; copy or build it again",
                      (intmax_t)file.st_size);
    return true;
}

static bool check_file(const char *path, error_text *why)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return refuse(why, "cannot open %s: %s", path, strerror(errno));
    bool whole = check_whole(fd, why);
    close(fd);
    return whole;
}

static const char *advice_on(const char *error)
{
    if (strstr(error, "undefined symbol"))
        return "define that symbol, or link the library that has it";
    if (strstr(error, "position-independent executable"))
        return "build it with cc -shared -fPIC";
    return "build it for this machine, and install the libraries that ldd lists";
}

static bool explain_dlopen(const char *path, error_text *why)
{
    const char *error = dlerror();
    size_t length = strlen(path);
    if (strncmp(error, path, length) == 0 && error[length] == ':')
        error += length + 2;
    return refuse(why, "it does not load: %s; %s", error, advice_on(error));
}

bool loader_load(vtable *table, const char *path, const char *name, const char *data_dir,
                 _Atomic uint32_t *stage, error_text *why)
{
    if (!check_file(path, why))
        return false;

    *stage = STAGE_CONSTRUCTORS;
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return explain_dlopen(path, why);

    *stage = STAGE_ENTRY;
    const puzzled_plugin *(*entry)(void) = dlsym(library, "puzzled_plugin_entry");
    if (!entry)
        return refuse(why, "it does not export puzzled_plugin_entry; include <puzzled/plugin.h> "
                           "and define that function, not static");
    if (!vtable_adopt(table, entry(), name, why))
        return false;

    *stage = STAGE_INIT;
    return host_init(table, data_dir, why);
}

#include "host/loader.h"

#include "base/amount.h"
#include "host/host.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

extern const ElfW(Ehdr) __ehdr_start; /* this program's own, from the linker */

/* What a library needs, by its own headers. */
typedef struct library_sizes {
    uint64_t file, variables;
} library_sizes;

static library_sizes measure(int fd, const ElfW(Ehdr) * header)
{
    library_sizes sizes = {header->e_shoff + (uint64_t)header->e_shnum * header->e_shentsize};
    for (size_t i = 0; i < header->e_phnum; i++) {
        ElfW(Phdr) segment;
        uint64_t at = header->e_phoff + i * sizeof segment;
        bool whole = pread(fd, &segment, sizeof segment, (off_t)at) == sizeof segment;
        uint64_t end = whole ? segment.p_offset + segment.p_filesz : at + sizeof segment;
        sizes.file = MAX(sizes.file, end);
        if (whole && segment.p_type == PT_LOAD && segment.p_flags & PF_W)
            sizes.variables += segment.p_memsz;
    }
    return sizes;
}

/* dlopen does not notice a file that was cut short: it crashes, or runs zeros for code. */
static bool check_library(int fd, const loader_request *request, error_text *why)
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
    library_sizes needed = measure(fd, &header);
    if (!has_header || (uint64_t)file.st_size < needed.file)
        return refuse(why, "it is cut short after %jd bytes; copy or build it again",
                      (intmax_t)file.st_size);
    uint64_t memory = request->settings->limits.memory;
    return needed.variables < memory ||
           refuse(why,
                  "its global variables take %s, and a worker may use %s; raise memory in "
                  "%s.conf",
                  format_bytes(needed.variables).chars, format_bytes(memory).chars, request->name);
}

static void enter(const loader_request *request, channel_stage stage)
{
    if (request->shared)
        channel_set_stage(request->shared, stage);
}

static bool check_file(const loader_request *request, error_text *why)
{
    int fd = open(request->path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return refuse(why, "cannot open %s: %s", request->path, strerror(errno));
    enter(request, STAGE_PREPARING);
    bool is_sound = check_library(fd, request, why);
    close(fd);
    return is_sound;
}

/* dlopen gives its cause only in words, and for a failed mmap it leaves out the errno. */
static bool is_about_memory(const char *error)
{
    return strstr(error, "zero-fill") || strstr(error, "failed to map segment") ||
           strstr(error, "cannot change memory protections") || strstr(error, strerror(ENOMEM)) ||
           strstr(error, "out of memory");
}

/* Whether the machine would give a worker all that it may use. A shared map does not count against
 * the worker's own limit. */
static bool has_room_for(uint64_t bytes)
{
    void *room = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return room != MAP_FAILED && munmap(room, bytes) == 0;
}

/* Global, because what an embedded interpreter loads later expects to find its symbols so. */
static void *try_dlopen(const loader_request *request, error_text *error)
{
    void *library = dlopen(request->path, RTLD_NOW | RTLD_GLOBAL);
    if (!library)
        error_text_set(error, "%s", dlerror());
    return library;
}

static void explain_dlopen(const loader_request *request, const char *error, bool is_shortage,
                           error_text *why)
{
    size_t length = strlen(request->path);
    if (strncmp(error, request->path, length) == 0 && error[length] == ':')
        error += length + 2;
    error_text_set(why, "it does not load: %s; ", error);
    if (is_shortage)
        error_text_append(why, "the machine is short of memory");
    else if (strstr(error, "undefined symbol"))
        error_text_append(why, "define that symbol, or link the library that has it");
    else if (strstr(error, "position-independent executable"))
        error_text_append(why, "build it with cc -shared -fPIC");
    else if (is_about_memory(error))
        error_text_append(why, "if its global variables are large, raise memory in %s.conf",
                          request->name);
    else
        error_text_append(why, "install the libraries that ldd lists, or put them in %s.d/lib",
                          request->name);
}

/* A lack of memory is the plugin's fault only if it comes again when the machine has room. */
static void *open_library(const loader_request *request, error_text *why)
{
    error_text error;
    void *library = try_dlopen(request, &error);
    bool is_shortage = false;
    if (!library && is_about_memory(error.chars)) {
        uint64_t memory = request->settings->limits.memory;
        is_shortage = !has_room_for(memory) ||
                      (!(library = try_dlopen(request, &error)) && !has_room_for(memory));
    }
    if (is_shortage)
        enter(request, STAGE_SETUP);
    if (!library)
        explain_dlopen(request, error.chars, is_shortage, why);
    return library;
}

static bool configure_adapter(void *library, loader_request *request, error_text *why)
{
    __typeof__(puzzled_program_configure) *configure = dlsym(library, "puzzled_program_configure");
    if (!configure)
        return refuse(why, "its settings have a command, and it is not the adapter for programs");
    return configure(request->name, request->data_dir, request->settings, &request->adapter, why);
}

bool loader_load(vtable *table, loader_request *request, error_text *why)
{
    if (!check_file(request, why))
        return false;

    enter(request, STAGE_CONSTRUCTORS);
    void *library = open_library(request, why);
    if (!library)
        return false;

    enter(request, STAGE_ENTRY);
    const puzzled_plugin *(*entry)(void) = dlsym(library, "puzzled_plugin_entry");
    if (!entry)
        return refuse(why, "it does not export puzzled_plugin_entry; include <puzzled/plugin.h> "
                           "and define that function, not static");
    bool is_program = settings_name_a_program(request->settings);
    if ((is_program && !configure_adapter(library, request, why)) ||
        !vtable_adopt(table, entry(), request->name, request->settings->library != NULL, why) ||
        (!is_program && !vtable_set_defaults(table, &request->settings->options, why)))
        return false;

    enter(request, STAGE_INIT);
    return host_init(table, request->data_dir, request->cache_dir, why);
}

#include "sanitizer.h"

#include "console.h"
#include "input.h"
#include "settings/settings.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <gelf.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The first name in a table of libraries or of symbols that starts with `prefix`. */
static const char *find_in_section(Elf *elf, Elf_Scn *section, const GElf_Shdr *header,
                                   const char *prefix)
{
    Elf_Data *table = elf_getdata(section, NULL);
    for (int i = 0;; i++) {
        GElf_Dyn entry;
        GElf_Sym symbol;
        size_t offset;
        if (gelf_getdyn(table, i, &entry))
            offset = entry.d_tag == DT_NEEDED ? entry.d_un.d_val : 0;
        else if (gelf_getsym(table, i, &symbol))
            offset = symbol.st_name;
        else
            return NULL;
        const char *name = elf_strptr(elf, header->sh_link, offset);
        if (name && strncmp(name, prefix, strlen(prefix)) == 0)
            return name;
    }
}

/* The same in a whole file, for the caller to free. */
static char *find_name(const char *file, const char *prefix)
{
    int fd = open(file, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return NULL;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    const char *name = NULL;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; !name && (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) &&
            (header.sh_type == SHT_DYNAMIC || header.sh_type == SHT_DYNSYM))
            name = find_in_section(elf, section, &header, prefix);
    char *copy = name ? allocated(strdup(name)) : NULL;
    elf_end(elf);
    close(fd);
    return copy;
}

static bool is_sanitized(const char *file)
{
    char *symbol = find_name(file, "__asan_init");
    bool found = symbol != NULL;
    free(symbol);
    return found;
}

/* gcc links a plugin to its library, but clang leaves that to the program. */
static char *ask_clang(void)
{
    static const char question[] =
        "clang -print-file-name=libclang_rt.asan-$(uname -m).so 2>/dev/null";
    char *path = NULL;
    FILE *answer = popen(question, "re"); /* NOLINT(cert-env33-c): the command is fixed */
    if (!answer)
        return NULL;
    if (fscanf(answer, "%m[^\n]", &path) != 1)
        path = NULL;
    pclose(answer);
    return path;
}

static char *library_for(const char *plugin_file)
{
    char *linked = find_name(plugin_file, "libasan.so");
    return linked || !is_sanitized(plugin_file) ? linked : ask_clang();
}

/* The daemon tells of a mistake in the file. */
static bool command_is_sanitized(const char *settings_file)
{
    input text;
    error_text why;
    plugin_settings *settings =
        input_read(&text, settings_file, SETTINGS_MAX_SIZE) == 0
            ? settings_parse(text.data, text.size, &PLUGIN_DEFAULT_LIMITS, &why)
            : NULL;
    char **command = settings ? settings->program.command.words : NULL;
    bool found = command && *command[0] == '/' && is_sanitized(command[0]);
    settings_destroy(settings);
    free(text.data);
    return found;
}

static bool any_is_sanitized(const char *pattern)
{
    glob_t files = {0};
    glob(pattern, 0, NULL, &files);
    bool found = false;
    for (size_t i = 0; !found && i < files.gl_pathc; i++)
        found = access(files.gl_pathv[i], X_OK) == 0 && is_sanitized(files.gl_pathv[i]);
    globfree(&files);
    return found;
}

/* Whatever the user has set comes last, and so wins. */
static void set_defaults(const char *variable, const char *defaults)
{
    const char *given = getenv(variable);
    char *value;
    if (asprintf(&value, "%s:%s", defaults, given ? given : "") < 0)
        value = NULL;
    setenv(variable, allocated(value), true);
    free(value);
}

static const char *beside(const char *stem, const char *ending)
{
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%s", stem, ending);
    return path;
}

bool sanitizer_prepare(const char *stem, char **preload)
{
    /* A puzzlectl that has the sanitizer comes with workers that have it. */
    bool is_built_in = dlsym(RTLD_DEFAULT, "__asan_init") != NULL;
    *preload = library_for(beside(stem, ".so"));
    if (*preload)
        set_defaults("LD_PRELOAD", *preload);
    else if (command_is_sanitized(beside(stem, ".conf")) || any_is_sanitized(beside(stem, ".d/*")))
        setenv("PUZZLED_TEST_SANITIZED", "1", true);
    else if (!is_built_in)
        return false;
    /* The sandbox allows neither the leak detector's ptrace nor the start of clang's symbolizer.
     * After an abort, the worker's own backtrace names the place. A small quarantine lets the test
     * for leaks do its work. */
    set_defaults("ASAN_OPTIONS", "detect_leaks=0:external_symbolizer_path=:abort_on_error=1:"
                                 "quarantine_size_mb=16:allocator_may_return_null=1");
    set_defaults("UBSAN_OPTIONS", "halt_on_error=1");
    return true;
}

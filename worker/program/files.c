#include "files.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { MAX_EXAMPLE = 1000 * 1000 }; /* a plugin's whole description may have 1 MiB */

/* Sets `path`, and returns whether there is a regular file there. */
static bool locate(char path[PATH_MAX], const char *folder, size_t folder_length, const char *name)
{
    struct stat file;
    int length = *name == '/'
                     ? snprintf(path, PATH_MAX, "%s", name)
                     : snprintf(path, PATH_MAX, "%.*s/%s", (int)folder_length, folder, name);
    return length < PATH_MAX && stat(path, &file) == 0 && S_ISREG(file.st_mode);
}

/* A relative folder on PATH would depend on where the daemon was started, and is left out. */
static bool search_path(char path[PATH_MAX], const char *name, const char *folders)
{
    for (size_t length; *folders; folders += length + (folders[length] == ':')) {
        length = strcspn(folders, ":");
        if (*folders == '/' && locate(path, folders, length, name) && access(path, X_OK) == 0)
            return true;
    }
    return false;
}

/* Such a script fails with ENOENT, as if it did not exist. */
static bool check_interpreter(const char *key, const char *path, error_text *why)
{
    char line[256] = "", interpreter[sizeof line];
    FILE *file = fopen(path, "re");
    if (!file)
        return true; /* a program need not be readable */
    bool has_line = fgets(line, sizeof line, file) != NULL;
    fclose(file);
    if (!has_line)
        return refuse(why, "%s: %s is empty", key, path);
    if (strncmp(line, "\xef\xbb\xbf#!", 5) == 0)
        return refuse(why, "%s: %s has a byte order mark before its #!; save it without", key,
                      path);
    if (sscanf(line, "#! %255[^ \t\n]", interpreter) != 1)
        return true;
    if (strchr(line, '\r'))
        return refuse(why, "%s: %s has Windows line ends; save it with LF", key, path);
    return *interpreter != '/' || access(interpreter, X_OK) == 0 ||
           refuse(why, "%s: %s needs the interpreter %s: %s", key, path, interpreter,
                  strerror(errno));
}

static const char *search_folders(void)
{
    const char *folders = getenv("PATH");
    return folders ? folders : "/usr/local/bin:/usr/bin:/bin";
}

bool files_find_interpreter(char path[PATH_MAX], const char *script)
{
    char line[256] = "", first[sizeof line], second[sizeof line];
    FILE *file = fopen(script, "re");
    if (!file)
        return false;
    int words = fgets(line, sizeof line, file) ? sscanf(line, "#! %255s %255s", first, second) : 0;
    fclose(file);
    if (words == 2 && strcmp(basename(first), "env") == 0)
        return search_path(path, second, search_folders());
    return words >= 1 && *first == '/' && locate(path, "", 0, first);
}

static bool is_mounted_noexec(const char *path)
{
    struct statvfs disk;
    return statvfs(path, &disk) == 0 && disk.f_flag & ST_NOEXEC;
}

bool files_find_program(char path[PATH_MAX], const char *key, const char *name,
                        const char *data_dir, error_text *why)
{
    const char *folders = search_folders();
    if (!locate(path, data_dir, strlen(data_dir), name)) {
        if (strchr(name, '/'))
            return refuse(why, "%s: there is no file %s", key, path);
        if (!search_path(path, name, folders))
            return refuse(why, "%s: there is no program %s in %s or on PATH (%s)%s", key, name,
                          data_dir, folders,
                          strchr(name, ' ') ? "; quote single words, not the whole command" : "");
    }
    if (is_mounted_noexec(path))
        return refuse(why,
                      "%s: %s would run on a file system that is mounted noexec; give the daemon "
                      "another TMPDIR or --state, or put an interpreter first in the command",
                      key, path);
    if (access(path, X_OK) != 0)
        return refuse(why,
                      "%s: %s is not executable; run chmod +x on it, or put its interpreter "
                      "first in the command",
                      key, path);
    return check_interpreter(key, path, why);
}

bool files_read_example(const char **bytes, size_t *size, const char *name, const char *data_dir,
                        error_text *why)
{
    static char example[MAX_EXAMPLE + 1];
    char path[PATH_MAX];
    if (!locate(path, data_dir, strlen(data_dir), name))
        return refuse(why, "example: there is no file %s; example names a file with a puzzle",
                      path);
    FILE *file = fopen(path, "re");
    if (!file)
        return refuse(why, "example: cannot read %s: %s", path, strerror(errno));
    *bytes = example;
    *size = fread(example, 1, sizeof example, file);
    fclose(file);
    return *size <= MAX_EXAMPLE ||
           refuse(why, "example: %s has more than %d bytes; give a small puzzle", path,
                  MAX_EXAMPLE);
}

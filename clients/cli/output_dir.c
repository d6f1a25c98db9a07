#include "output_dir.h"

#include "report.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *name_of(const char *file)
{
    return strcmp(file, "-") == 0 ? "stdin" : basename(file);
}

/* For the caller to free. */
static char *path_of(const char *folder, const subject *job)
{
    char seed[24];
    snprintf(seed, sizeof seed, "%" PRIu64, job->request->seed);
    const char *format = job->request->output_format ? job->request->output_format : "";
    return formatted("%s/%s%s%s", folder, job->puzzle_file ? name_of(job->puzzle_file) : seed,
                     *format ? "." : "", format);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(name_of(*(const char *const *)a), name_of(*(const char *const *)b));
}

static exit_status check_names_differ(const char *const *files, size_t count)
{
    const char **sorted = allocated(calloc(count + 1, sizeof *sorted));
    for (size_t i = 0; i < count; i++)
        sorted[i] = files[i];
    qsort(sorted, count, sizeof *sorted, compare_names);
    exit_status status = EXIT_OK;
    for (size_t i = 1; i < count && status == EXIT_OK; i++)
        if (compare_names(&sorted[i - 1], &sorted[i]) == 0)
            status = complain(EXIT_USAGE,
                              "--output-dir: the answers to %s and %s would have the same name",
                              sorted[i - 1], sorted[i]);
    free(sorted);
    return status;
}

static int compare_files(const void *a, const void *b)
{
    const struct stat *first = a;
    const struct stat *second = b;
    if (first->st_dev != second->st_dev)
        return first->st_dev < second->st_dev ? -1 : 1;
    return (first->st_ino > second->st_ino) - (first->st_ino < second->st_ino);
}

static exit_status check_puzzles_survive(const char *folder, const puzzled_client_request *request,
                                         const char *const *files, size_t count)
{
    struct stat *puzzles = allocated(calloc(count + 1, sizeof *puzzles));
    for (size_t i = 0; i < count; i++)
        stat(files[i], &puzzles[i]); /* one that is missing is reported in its turn */
    qsort(puzzles, count, sizeof *puzzles, compare_files);
    exit_status status = EXIT_OK;
    for (size_t i = 0; i < count && status == EXIT_OK; i++) {
        char *path = path_of(folder, &(subject){request, files[i]});
        struct stat answer;
        if (stat(path, &answer) == 0 &&
            bsearch(&answer, puzzles, count, sizeof *puzzles, compare_files))
            status =
                complain(EXIT_USAGE, "--output-dir: an answer would overwrite the puzzle %s", path);
        free(path);
    }
    free(puzzles);
    return status;
}

/* As mkdir -p does. */
static bool make_folder(const char *folder)
{
    char *path = allocated(strdup(folder));
    for (char *slash = path; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
    free(path);
    char *inside = formatted("%s/.", folder);
    bool usable = (mkdir(folder, 0777) == 0 || errno == EEXIST) && access(inside, W_OK) == 0;
    free(inside);
    return usable;
}

exit_status output_dir_prepare(const char *folder, const puzzled_client_request *request,
                               const char *const *files, size_t count)
{
    if (check_names_differ(files, count) != EXIT_OK)
        return EXIT_USAGE;
    if (!make_folder(folder))
        return complain(EXIT_USAGE, "--output-dir %s: %s", folder, strerror(errno));
    return check_puzzles_survive(folder, request, files, count);
}

bool write_whole_file(const char *path, const char *mode, const char *data, size_t size)
{
    FILE *file = fopen(path, mode);
    if (!file)
        return false;
    bool written = fwrite(data, 1, size, file) == size;
    if (fclose(file) == 0 && written)
        return true;
    int error = errno;
    unlink(path);
    errno = error;
    return false;
}

exit_status output_dir_report(const char *folder, const subject *job,
                              const puzzled_client_reply *reply, bool json)
{
    if (!has_result(reply))
        return report_job(job, reply, json);
    subject saved = *job;
    char *path = path_of(folder, job);
    saved.output_file = path;
    exit_status status;
    if (write_whole_file(path, "we", reply->data, reply->size)) {
        status = report_job(&saved, reply, json);
    } else {
        char *message = formatted("cannot write %s: %s", path, strerror(errno));
        status = report_refusal(job, PUZZLED_STATUS_INTERNAL, message, json);
        free(message);
    }
    free(path);
    return status;
}

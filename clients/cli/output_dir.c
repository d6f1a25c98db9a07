#include "output_dir.h"

#include "input.h"
#include "report.h"

#include <errno.h>
#include <inttypes.h>
#include <sodium/randombytes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* For the caller to free. */
static char *path_of(const char *folder, const subject *job)
{
    char seed[24];
    snprintf(seed, sizeof seed, "%" PRIu64, job->request->seed);
    const char *format = job->request->output_format ? job->request->output_format : "";
    const char *name = job->puzzle_file ? input_plain_name(job->puzzle_file)
                       : job->is_text   ? "text"
                                        : seed;
    return formatted("%s/%s%s%s", folder, name, *format ? "." : "", format);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(input_plain_name(*(const char *const *)a),
                  input_plain_name(*(const char *const *)b));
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

/* Whoever watches the file sees one whole answer or another, and a failure keeps the earlier one.
 */
static bool replace_file(const char *folder, const char *path, const puzzled_client_reply *answer)
{
    char *draft = formatted("%s/.puzzlectl-%08x", folder, randombytes_random());
    bool replaced =
        write_whole_file(draft, "wxe", answer->data, answer->size) && rename(draft, path) == 0;
    int error = errno;
    if (!replaced)
        unlink(draft);
    free(draft);
    errno = error;
    return replaced;
}

static bool is_free_for(const char *path, const puzzled_client_reply *answer)
{
    input old;
    int error = input_read(&old, path, answer->size);
    bool is_same =
        !error && old.size == answer->size && memcmp(old.data, answer->data, old.size) == 0;
    free(old.data);
    return is_same || error == ENOENT;
}

/* A file of the puzzle's name may be the puzzle itself, or another job's answer. */
static char *path_of_fetched(const char *folder, const subject *job,
                             const puzzled_client_reply *reply)
{
    const char *name = basename(reply->puzzle_name), *ticket = basename(job->request->ticket);
    if (!*name || job->goes_on || !has_result(reply))
        return formatted("%s/%s", folder, ticket);
    char *path = formatted("%s/%s", folder, name);
    if (is_free_for(path, reply))
        return path;
    complain(EXIT_OK, "%s is taken, so that answer is in %s/%s", path, folder, ticket);
    free(path);
    return formatted("%s/%s", folder, ticket);
}

exit_status output_dir_report(const char *folder, const subject *job,
                              const puzzled_client_reply *reply, bool json)
{
    const puzzled_client_reply *answer = answer_in(job, reply);
    if (!answer)
        return report_job(job, reply, json);
    subject saved = *job;
    char *path = job->request->ticket ? path_of_fetched(folder, job, reply) : path_of(folder, job);
    saved.output_file = path;
    exit_status status;
    if (replace_file(folder, path, answer)) {
        status = report_job(&saved, reply, json);
    } else {
        char *message = formatted("cannot write %s: %s", path, strerror(errno));
        status = report_refusal(job, PUZZLED_STATUS_INTERNAL, message, json);
        free(message);
    }
    free(path);
    return status;
}

#include "server/flags.h"

#include "base/alloc.h"
#include "base/amount.h"
#include "base/name.h"
#include "net/endpoint.h"
#include "server/cores.h"
#include "store/password.h"

#include <err.h>
#include <errno.h>
#include <fnmatch.h>
#include <getopt.h>
#include <libgen.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum { EXIT_USAGE = 2, MAX_WORKERS = 4096 };

#define DEFAULT_ENDPOINT "tcp://127.0.0.1:7117"
#define DEFAULT_TIMEOUT (30 * SECOND)
#define UNSET UINT64_MAX
#define MIB ((uint64_t)1 << 20)
/* A protobuf message must stay below 2 GiB. */
#define MAX_MESSAGE (2000 * MIB)

static const char usage[] =
    "Usage: puzzled [OPTION]...\n"
    "Solve puzzles for clients on a ZeroMQ socket, with plugins that can change while it runs.\n"
    "It stays in the foreground and logs to standard error.\n"
    "\n"
    "Where (the first three can be repeated):\n"
    "      --bind ENDPOINT          listen on tcp://HOST:PORT or ipc://PATH\n"
    "                               (default " DEFAULT_ENDPOINT ", unless --connect is given)\n"
    "      --connect ENDPOINT       take jobs from a broker\n"
    "      --plugins DIR            a plugin folder, ranked before the bundled one\n"
    "      --metrics HOST:PORT      serve /metrics and /healthz over HTTP\n"
    "      --state DIR              keeps stored jobs, plugins' versions, caches and crash files\n"
    "\n"
    "Who:\n"
    "      --key FILE               the daemon's secret key, from puzzlectl keygen\n"
    "      --authorized-keys DIR    the public keys of the clients that may connect\n"
    "      --admin NAME             the key NAME.key may kill any job and roll back; repeatable\n"
    "      --insecure               allow an endpoint beyond loopback without keys\n"
    "      --ipc-mode MODE          of ipc sockets, in octal (default 600)\n"
    "      --unconfined NAME        run that plugin without the sandbox; repeatable\n"
    "\n"
    "Limits (SIZE is bytes, or a number with K, M or G):\n"
    "      --cores N                the cores that jobs share (default: the usable ones)\n"
    "      --workers N              running jobs of one plugin; without --cores, the only bound\n"
    "      --max-paused N           jobs that are paused at once (default 4 a core, at least 16)\n"
    "      --worker-memory SIZE     for each worker (default 2G)\n"
    "      --worker-idle SECONDS    before an idle worker exits (default 60)\n"
    "      --load-timeout SECONDS   for a plugin to load (default 10)\n"
    "      --timeout SECONDS        for a connected job that names none (default 30)\n"
    "      --max-timeout SECONDS    that a job may ask for (default 3600)\n"
    "      --max-request SIZE       (default 128M)\n"
    "      --max-answer SIZE        (default 256M)\n"
    "      --max-queue SIZE         of all unfinished jobs and unsent replies; a client may hold\n"
    "                               a quarter (default 1G)\n"
    "      --client-stall SECONDS   before a client that is over its share, and whose socket\n"
    "                               takes no reply, loses its jobs and replies (default 60)\n"
    "      --grace SECONDS          for accepted jobs to finish after SIGTERM (default 30)\n"
    "\n"
    "Stored jobs (in an SQLite file under --state, unless --store is given):\n"
    "      --store URL              postgresql://USER@HOST/DATABASE, which daemons can share\n"
    "      --max-store SIZE         of the stored jobs and their results (default 10G)\n"
    "      --keep PERIOD            of a result, such as 90m, 12h or 30d (default 7d)\n"
    "      --lease SECONDS          before a silent daemon's jobs go to the others (default 15)\n"
    "      --checkpoint-interval SECONDS\n"
    "                               between a stored job's checkpoints (default 30)\n"
    "\n"
    "      --log-level LEVEL        error, warning, info or debug (default info)\n"
    "      --log-format FORMAT      text, or json for one object a line (default text)\n"
    "  -h, --help                   print this help\n"
    "      --version                print the version\n"
    "\n"
    "SIGHUP reads the plugin folders and the keys again. SIGTERM or SIGINT finishes the accepted\n"
    "jobs and exits 0; a second one stops at once.\n";

/* Each reader stores a flag's value, and returns NULL or else what it expected. */
typedef const char *reader(const char *value, void *target);

static char *absolute(const char *path)
{
    if (*path == '/')
        return must(strdup(path));
    char *here = getcwd(NULL, 0);
    if (!here)
        err(EXIT_USAGE, "cannot tell where %s is", path);
    char *whole = strcmp(path, ".") == 0 ? must(strdup(here)) : join_path(here, path);
    free(here);
    return whole;
}

static const char *read_switch(const char *value, void *target)
{
    (void)value;
    *(bool *)target = true;
    return NULL;
}

static const char *read_string(const char *value, void *target)
{
    free(*(char **)target);
    *(char **)target = must(strdup(value));
    return NULL;
}

static const char *read_path(const char *value, void *target)
{
    char *path = absolute(value);
    for (size_t length = strlen(path); length > 1 && path[length - 1] == '/';)
        path[--length] = '\0';
    free(*(char **)target);
    *(char **)target = path;
    return *value ? NULL : "a path";
}

static const char *add_string(const char *value, void *target)
{
    string_list_add(target, must(strdup(value)));
    return NULL;
}

/* A folder that is named twice would shadow itself. */
static void append_folder(string_list *folders, char *path)
{
    if (string_list_has(folders, path))
        free(path);
    else
        string_list_add(folders, path);
}

static const char *add_folder(const char *value, void *target)
{
    char *path = NULL;
    const char *expected = read_path(value, &path);
    append_folder(target, path);
    return expected;
}

static const char *add_name(const char *value, void *target)
{
    return name_is_valid(value) ? add_string(value, target) : "a plugin's name, without .so";
}

static const char *add_key_name(const char *value, void *target)
{
    return *value && !strchr(value, '/') && fnmatch("*.key", value, 0) != 0
               ? add_string(value, target)
               : "the name of a file in --authorized-keys, without .key";
}

static const char *read_workers(const char *value, void *target)
{
    uint64_t *count = target;
    return parse_count(value, 10, count) && *count >= 1 && *count <= MAX_WORKERS ? NULL
                                                                                 : "1 to 4096";
}

static const char *read_count(const char *value, void *target)
{
    uint64_t *count = target;
    return parse_count(value, 10, count) && *count <= MAX_WORKERS ? NULL : "0 to 4096";
}

static const char *read_size(const char *value, void *target)
{
    uint64_t *bytes = target;
    return parse_bytes(value, bytes) && *bytes >= 1024 ? NULL : "a size from 1K, such as 64M or 2G";
}

static const char *read_message_size(const char *value, void *target)
{
    return !read_size(value, target) && *(uint64_t *)target <= MAX_MESSAGE
               ? NULL
               : "a size from 1K to 2000M, such as 64M";
}

static const char *read_seconds_or_zero(const char *value, void *target)
{
    return parse_seconds(value, target) ? NULL : "seconds, such as 30 or 0.5";
}

static const char *read_seconds(const char *value, void *target)
{
    return parse_seconds(value, target) && *(nanos *)target > 0
               ? NULL
               : "seconds above 0, such as 30 or 0.5";
}

static const char *read_period(const char *value, void *target)
{
    return parse_period(value, target) && *(nanos *)target > 0
               ? NULL
               : "seconds above 0, or a period such as 90m, 12h or 30d";
}

static const char *read_lease(const char *value, void *target)
{
    return parse_seconds(value, target) && *(nanos *)target >= SECOND / 2 ? NULL
                                                                          : "at least 0.5 seconds";
}

static const char *read_mode(const char *value, void *target)
{
    uint64_t mode;
    bool valid = parse_count(value, 8, &mode) && mode <= 0777;
    *(mode_t *)target = (mode_t)mode;
    return valid ? NULL : "an octal mode, such as 660";
}

static const char *read_address(const char *value, void *target)
{
    const char *colon = strrchr(value, ':');
    uint64_t port;
    bool valid = colon && colon > value && parse_count(colon + 1, 10, &port) && port <= 65535;
    return valid ? read_string(value, target) : "HOST:PORT, such as 127.0.0.1:9117";
}

static const char *read_level(const char *value, void *target)
{
    return log_level_named(value, target) ? NULL : "error, warning, info or debug";
}

static const char *read_log_format(const char *value, void *target)
{
    return log_format_named(value, target) ? NULL : "text or json";
}

static const struct flag {
    const char *name;
    reader *read;
    size_t offset;
} flags[] = {
    {"bind", add_string, offsetof(config, binds)},
    {"connect", add_string, offsetof(config, connects)},
    {"plugins", add_folder, offsetof(config, plugin_folders)},
    {"metrics", read_address, offsetof(config, metrics_address)},
    {"state", read_path, offsetof(config, state_dir)},
    {"key", read_path, offsetof(config, key_file)},
    {"authorized-keys", read_path, offsetof(config, authorized_keys)},
    {"admin", add_key_name, offsetof(config, admins)},
    {"insecure", read_switch, offsetof(config, insecure)},
    {"ipc-mode", read_mode, offsetof(config, ipc_mode)},
    {"unconfined", add_name, offsetof(config, unconfined)},
    {"cores", read_workers, offsetof(config, cores)},
    {"max-paused", read_count, offsetof(config, max_paused)},
    {"workers", read_workers, offsetof(config, limits.workers)},
    {"worker-memory", read_size, offsetof(config, limits.memory)},
    {"worker-idle", read_seconds, offsetof(config, worker_idle)},
    {"load-timeout", read_seconds, offsetof(config, limits.load_timeout)},
    {"timeout", read_seconds, offsetof(config, limits.timeout)},
    {"max-timeout", read_seconds, offsetof(config, limits.max_timeout)},
    {"checkpoint-interval", read_seconds, offsetof(config, limits.checkpoint_interval)},
    {"max-request", read_message_size, offsetof(config, max_request)},
    {"max-answer", read_message_size, offsetof(config, max_answer)},
    {"max-queue", read_size, offsetof(config, max_queue)},
    {"client-stall", read_seconds, offsetof(config, client_stall)},
    {"grace", read_seconds_or_zero, offsetof(config, grace)},
    {"store", read_string, offsetof(config, store.url)},
    {"max-store", read_size, offsetof(config, store.max_bytes)},
    {"keep", read_period, offsetof(config, store.keep)},
    {"lease", read_lease, offsetof(config, store.lease)},
    {"log-level", read_level, offsetof(config, log_level)},
    {"log-format", read_log_format, offsetof(config, log_format)},
};
enum { FLAG_COUNT = sizeof flags / sizeof *flags, FIRST_FLAG = 256 };

static void take_flag(config *settings, int code)
{
    if (code == 'h' || code == 'v') {
        fputs(code == 'h' ? usage : "puzzled " PUZZLED_VERSION "\n", stdout);
        exit(EXIT_SUCCESS);
    }
    if (code < FIRST_FLAG)
        errx(EXIT_USAGE, "see puzzled --help");
    const struct flag *flag = &flags[code - FIRST_FLAG];
    const char *expected = flag->read(optarg, (char *)settings + flag->offset);
    if (expected)
        errx(EXIT_USAGE, "--%s: found \"%s\", expected %s", flag->name, optarg, expected);
}

static void take_flags(config *settings, int argc, char **argv)
{
    struct option options[FLAG_COUNT + 3] = {{"help", no_argument, NULL, 'h'},
                                             {"version", no_argument, NULL, 'v'}};
    for (int i = 0; i < FLAG_COUNT; i++)
        options[2 + i] = (struct option){
            flags[i].name, flags[i].read == read_switch ? no_argument : required_argument, NULL,
            FIRST_FLAG + i};
    for (int code; (code = getopt_long(argc, argv, "h", options, NULL)) != -1;)
        take_flag(settings, code);
    if (optind < argc)
        errx(EXIT_USAGE, "found \"%s\", expected a flag; see puzzled --help", argv[optind]);
}

static void check_endpoints(const config *settings, const string_list *endpoints)
{
    error_text why;
    for (size_t i = 0; i < endpoints->count; i++)
        if (!endpoint_check(endpoints->items[i], settings->key_file || settings->insecure, &why))
            errx(EXIT_USAGE, "%s", why.chars);
}

static void complete_cores(config *settings)
{
    uint64_t cores = settings->cores ? settings->cores : usable_cores();
    if (settings->limits.workers == 0)
        settings->cores = settings->limits.workers = cores;
    if (settings->max_paused == UNSET)
        settings->max_paused = MAX(16, 4 * cores);
}

static void make_state_folder(const char *path)
{
    char *inside = join_path(path, "."); /* which only a folder has */
    if ((mkdir(path, 0700) != 0 && errno != EEXIST) || access(inside, W_OK | X_OK) != 0)
        err(EXIT_FAILURE, "--state: cannot write in %s", path);
    free(inside);
}

static void complete(config *settings)
{
    complete_cores(settings);
    if (settings->admins.count > 0 && !settings->key_file)
        errx(EXIT_USAGE, "--admin needs --key and --authorized-keys; without keys the admins are "
                         "root and the daemon's own user");
    if (!settings->key_file != !settings->authorized_keys)
        errx(EXIT_USAGE, "--key and --authorized-keys go together");
    if (settings->limits.timeout > settings->limits.max_timeout)
        errx(EXIT_USAGE, "--timeout is longer than --max-timeout");
    if (settings->limits.timeout == 0)
        settings->limits.timeout = MIN(DEFAULT_TIMEOUT, settings->limits.max_timeout);
    if (settings->binds.count + settings->connects.count == 0)
        add_string(DEFAULT_ENDPOINT, &settings->binds);
    check_endpoints(settings, &settings->binds);
    check_endpoints(settings, &settings->connects);
    if (settings->state_dir)
        make_state_folder(settings->state_dir);

    char *program = realpath("/proc/self/exe", NULL);
    if (!program)
        err(EXIT_FAILURE, "cannot find its own file through /proc");
    const char *prefix = dirname(dirname(program));
    append_folder(&settings->plugin_folders, join_path(prefix, PUZZLED_PLUGIN_DIR));
    settings->worker_program = join_path(prefix, PUZZLED_PRIVATE_DIR "/puzzled-worker");
    settings->monitor_program = join_path(prefix, PUZZLED_PRIVATE_DIR "/puzzled-monitor");
    settings->program_adapter = join_path(prefix, PUZZLED_PRIVATE_DIR "/program.so");
    free(program);
}

void flags_read(config *settings, int argc, char **argv)
{
    *settings = (config){
        .ipc_mode = 0600,
        .max_paused = UNSET,
        .log_level = LOG_LEVEL_INFO,
        .limits = {.memory = 2048 * MIB,
                   .load_timeout = 10 * SECOND,
                   .max_timeout = 3600 * SECOND,
                   .checkpoint_interval = PLUGIN_DEFAULT_LIMITS.checkpoint_interval},
        .worker_idle = 60 * SECOND,
        .max_request = 128 * MIB,
        .max_answer = 256 * MIB,
        .max_queue = 1024 * MIB,
        .client_stall = 60 * SECOND,
        .grace = 30 * SECOND,
        .store = {.max_bytes = 10240 * MIB, .keep = 7 * 86400 * SECOND, .lease = 15 * SECOND},
    };
    take_flags(settings, argc, argv);
    error_text why;
    if (settings->store.url && !password_hide(&settings->store, argv, &why))
        errx(EXIT_USAGE, "--store: %s", why.chars);
    complete(settings);
}

void flags_release(config *settings)
{
    string_list_release(&settings->binds);
    string_list_release(&settings->connects);
    string_list_release(&settings->plugin_folders);
    string_list_release(&settings->unconfined);
    string_list_release(&settings->admins);
    free(settings->key_file);
    free(settings->authorized_keys);
    free(settings->metrics_address);
    free(settings->state_dir);
    free(settings->store.url);
    free(settings->store.password);
    free(settings->worker_program);
    free(settings->program_adapter);
    free(settings->monitor_program);
}

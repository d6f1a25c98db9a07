/*
 * The puzzled plugin ABI: everything that a solver needs, for C99 or C++11 and later.
 *
 * A plugin is a shared library named NAME.so. It exports one function, which returns a constant
 * description of the plugin and its calls:
 *
 *     #include <puzzled/plugin.h>
 *
 *     static puzzled_outcome solve(const puzzled_job *job)
 *     {
 *         job->host->print(job, "%zu\n", job->puzzle_size);
 *         return PUZZLED_OK;
 *     }
 *
 *     const puzzled_plugin *puzzled_plugin_entry(void)
 *     {
 *         static const puzzled_plugin plugin = {
 *             .abi = PUZZLED_ABI, .name = "length", .version = "1.0", .solve = solve};
 *         return &plugin;
 *     }
 *
 * Build it with `cc -shared -fPIC length.c -o length.so`. There is no library to link. Before
 * C++20, start from `static puzzled_plugin plugin = {};` and assign the fields one by one.
 *
 * Processes. A plugin runs in worker processes, never in the daemon. A worker runs one call at a
 * time, always on the same thread, so a plugin needs no locks and may keep tables between jobs.
 * There may be many workers, and any of them may be killed at any moment. The result of a job
 * must depend on the job alone. What a worker prints goes to the daemon's log, and is the log of
 * the job that it is running.
 *
 * Sandbox. A worker may compute, start threads, read the system's software and its data folder, and
 * write in its cache folder and in $HOME. Unless the daemon's --unconfined names the plugin, all
 * else fails with EPERM or EACCES. NAME.conf sets the plugin's memory, stack, timeouts and
 * environment, and what else it may read.
 *
 * Memory. Neither side frees what the other allocated. The host copies what it is given before
 * its function returns. Under the worker's memory limit, malloc returns NULL.
 *
 * Text. Every `const char *` is UTF-8 and ends with a NUL, unless a size stands beside it. No C++
 * exception or longjmp may leave a call.
 *
 * Growth. A new minor version only appends: fields to structs, and values to enums and flags. The
 * host reads a field that an older plugin lacks as zero, and ignores fields and flags that it
 * does not know. To use a field newer than 1.0, a plugin first asks PUZZLED_HAS. No version of a
 * struct ends in padding, and puzzled_abi never grows.
 */
#ifndef PUZZLED_PLUGIN_H
#define PUZZLED_PLUGIN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PUZZLED_ABI_MAJOR 1
#define PUZZLED_ABI_MINOR 2

/* This many zero bytes follow a job's puzzle and its answer. So text input is a C string, and
 * vector code may load past the end. */
#define PUZZLED_INPUT_PADDING 64

/* The most bytes in a checkpoint. */
#define PUZZLED_MAX_CHECKPOINT ((size_t)64 << 20)

/* Whether a host, job or setup that the plugin was handed is new enough to have a field. */
#define PUZZLED_HAS(object, field)                                                                 \
    ((size_t)((const char *)&(object)->field - (const char *)(object)) < (object)->struct_size)

#if defined(__GNUC__)
#define PUZZLED_EXPORT __attribute__((visibility("default")))
#define PUZZLED_PRINTF(format_at)                                                                  \
    __attribute__((__format__(__printf__, format_at, (format_at) + 1)))
#else
#define PUZZLED_EXPORT
#define PUZZLED_PRINTF(format_at)
#endif

/* How a call ends. The client gets the output and the facts only with the first three. A host
 * takes a value that it does not know as PUZZLED_FAILED. */
typedef enum puzzled_outcome {
    PUZZLED_OK = 0,                 /* solved, generated, or the checked answer is right */
    PUZZLED_UNSOLVABLE = 1,         /* proven to have no solution */
    PUZZLED_WRONG_ANSWER = 2,       /* the checked answer can be read, but breaks a rule */
    PUZZLED_INVALID_INPUT = 3,      /* a puzzle, answer or option value that cannot be read */
    PUZZLED_UNSUPPORTED = 4,        /* formats or options that are valid, but not together */
    PUZZLED_TOO_LARGE = 5,          /* past a limit of the plugin's own */
    PUZZLED_GAVE_UP = 6,            /* neither an answer nor a proof that there is none */
    PUZZLED_STOPPED = 7,            /* should_stop was true, and there is no answer yet */
    PUZZLED_OUT_OF_MEMORY = 8,      /* the host replaces the worker afterwards */
    PUZZLED_FAILED = 9,             /* a fault of the plugin's own */
    PUZZLED_OUTCOME_MAX = INT32_MAX /* not an outcome: it fixes the type's width */
} puzzled_outcome;

/* The inputs of a job that an error can point into. */
typedef enum puzzled_input {
    PUZZLED_IN_PUZZLE = 1,
    PUZZLED_IN_ANSWER = 2,
    PUZZLED_IN_MAX = INT32_MAX /* not an input: it fixes the type's width */
} puzzled_input;

/* Which way an objective is better. */
typedef enum puzzled_sense {
    PUZZLED_SENSE_UNKNOWN = 0, /* the first two different values show it */
    PUZZLED_MINIMIZE = 1,
    PUZZLED_MAXIMIZE = 2,
    PUZZLED_SENSE_MAX = INT32_MAX /* not a sense: it fixes the type's width */
} puzzled_sense;

/* A further input of a job, such as a model's data. This struct never grows. */
typedef struct puzzled_file {
    const char *name; /* a plain file name, with no folder */
    const char *data; /* any bytes, and a NUL after them */
    size_t size;
} puzzled_file;

typedef struct puzzled_host puzzled_host;

/* One job. It, and everything that it points to, is read-only and lives until the call returns.
 * No pointer is NULL, and the inputs have no particular alignment. */
typedef struct puzzled_job {
    size_t struct_size;
    const puzzled_host *host;

    const char *puzzle; /* any bytes; empty for generate */
    size_t puzzle_size;
    const char *format; /* a format that the plugin reads, or "": recognise it */

    /* For solve and generate: a format that the plugin writes. "" means the puzzle's own, or for
     * generate the plugin's choice. */
    const char *output_format;

    const char *answer; /* any bytes; empty except for check */
    size_t answer_size;
    const char *answer_format; /* a format that the plugin reads, or "": the puzzle's own */

    size_t max_output; /* the daemon's limit on the output, in bytes */

    /* For generate: in one version, the same seed and options give the same puzzle. */
    uint64_t seed;

    /* Since 1.2. The cores that the job was given: as many as its option `threads` asks for, or all
     * that the daemon has if those are fewer. 1 if there is no such option, or if its value is no
     * positive whole number. */
    size_t threads;

    /* Since 1.2. What an earlier run of this job last saved, if the same `version` of the plugin
     * wrote it. Otherwise it is empty. It has been on a disk, so check it as you would an input. */
    const char *checkpoint;
    size_t checkpoint_size;

    /* Since 1.2, for solve. The name of the file that the client took the puzzle from, with no
     * folder, or "". Then the further inputs, whose names all differ. */
    const char *puzzle_name;
    const puzzled_file *files;
    size_t file_count;
} puzzled_job;

/* The host's services. The table lives as long as the process.
 *
 * Any thread may call should_stop, should_save, time_left, progress and log_line. The others belong
 * to the thread that the host called. A function that takes a job may be used only until that job's
 * call returns; init may use fail and log_line.
 * Messages, warnings, details and notes are cut to 1,000 bytes, and bytes in them that are not
 * UTF-8 are replaced. */
struct puzzled_host {
    size_t struct_size;
    uint32_t abi_major;
    uint32_t abi_minor;

    /* The value that the client gave an option, or else the one in NAME.conf, or else its
     * default_value, which may be NULL. NULL for a name that the plugin does not declare. It lives
     * as long as the job. */
    const char *(*option)(const puzzled_job *job, const char *name);

    /* Append to the output. These cannot fail: if the output passes max_output, the host
     * ends the job as too large and replaces the worker, and the function does not return. */
    void (*write)(const puzzled_job *job, const void *data, size_t size);
    void (*print)(const puzzled_job *job, const char *format, ...) PUZZLED_PRINTF(2);

    /* Append without a copy. reserve returns room for `size` bytes, unaligned and with any
     * content; commit appends the first `size` bytes of that room. Any thread may fill it,
     * and it lives until the next write, print, reserve, commit or publish. An estimate may reach 1
     * MiB past max_output before reserve ends the job as too large. To commit more than was
     * reserved ends the job as failed. */
    char *(*reserve)(const puzzled_job *job, size_t size);
    void (*commit)(const puzzled_job *job, size_t size);

    /* Names the output's format, which must be one that the plugin writes, or the job fails. Call
     * it after recognising a format. The default is the job's output_format, or else its format if
     * the plugin writes that, or else the only format that the plugin writes, or else "". */
    void (*set_format)(const puzzled_job *job, const char *name);

    /* Facts about the answer, at first 0 and false. A later call replaces an earlier one. */
    void (*set_steps)(const puzzled_job *job, uint64_t steps);
    void (*set_optimal)(const puzzled_job *job, bool proven);
    /* A job keeps 16 keys, of up to 63 bytes each. */
    void (*set_detail)(const puzzled_job *job, const char *key, const char *format, ...)
        PUZZLED_PRINTF(3);

    /* Adds a warning for the client. A job keeps the first 16. */
    void (*warn)(const puzzled_job *job, const char *format, ...) PUZZLED_PRINTF(2);

    /* Sets the message that explains an outcome, and returns that outcome, as in
     *     return job->host->fail(job, PUZZLED_UNSOLVABLE, "column %d is a wall", column);
     * The last message wins, and the outcome is whatever the call returns. In init, `job` is NULL.
     */
    puzzled_outcome (*fail)(const puzzled_job *job, puzzled_outcome outcome, const char *format,
                            ...) PUZZLED_PRINTF(3);

    /* The same, about a place in a text input. Lines and columns count from 1, and columns count
     * code points, but not a byte order mark. The host puts the place in front of the message. */
    puzzled_outcome (*fail_at)(const puzzled_job *job, puzzled_outcome outcome, puzzled_input input,
                               uint64_t line, uint64_t column, const char *format, ...)
        PUZZLED_PRINTF(6);

    /* True once the deadline has passed or the job is cancelled. It is cheap. The
     * call then has 250 ms to return, with its best answer so far or with PUZZLED_STOPPED,
     * before the worker is killed. An answer that follows a true, and is not set as optimal,
     * reaches the client marked as stopped early. */
    bool (*should_stop)(const puzzled_job *job);

    /* Reports how far the job has come: from 0 to 1, or a negative number if that is unknown, and
     * a short note for people, or NULL. It never blocks, and a client sees at most ten reports a
     * second. If the client has asked for none, they serve only the list of jobs, and all but the
     * first 16 in each tick of the kernel's clock (1 to 10 ms) are dropped. */
    void (*progress)(const puzzled_job *job, double fraction, const char *format, ...)
        PUZZLED_PRINTF(3);

    /* Writes one line to the daemon's log, at the level `info`, at any time. */
    void (*log_line)(const char *format, ...) PUZZLED_PRINTF(1);

    /* Since 1.1. The seconds until the job's deadline or the end of its running time, whichever
     * comes first, for a solver that plans its effort. It is 0 once should_stop is true, and
     * infinite if there is no limit. A pause or a cancel can use it up at once, so keep asking
     * should_stop. It reads the clock. */
    double (*time_left)(const puzzled_job *job);

    /* Since 1.1. The same as progress, on any thread, for a search for the fewest steps. The client
     * also gets two numbers: the steps of the best answer so far, and a bound that no answer is
     * below. Give 0 for one that is not known. */
    void (*search_progress)(const puzzled_job *job, double fraction, uint64_t steps,
                            uint64_t lower_bound, const char *format, ...) PUZZLED_PRINTF(5);

    /* Since 1.2, for solve. Says that the output and the facts so far are a whole answer. The host
     * keeps it, unless it has a better one, and the output and the warnings start empty again; the
     * other facts stay. It never waits for a client. Output that the call returns with PUZZLED_OK
     * counts as one more answer.
     *
     * From then on the job cannot end empty-handed: the client gets the kept answer, with its own
     * steps and objective, and with the latest bound, details and proof of optimality. Unless the
     * call returns PUZZLED_OK, that answer is marked as stopped early, and a warning gives the
     * cause of a failure, such as a crash or output past max_output. */
    void (*publish)(const puzzled_job *job);

    /* Since 1.2. A fact about the answer: its value, and a bound that no answer is better than, or
     * NaN if none is known. Without this call, the objective is the steps, minimised, if set_steps
     * was called. An answer with no objective is better than the one before. */
    void (*set_objective)(const puzzled_job *job, double value, double bound, puzzled_sense sense);

    /* Since 1.2. True when a checkpoint is due, until the next save: for a stored job after each
     * checkpoint_interval of NAME.conf, and when its daemon is stopping. It is cheap. Once
     * should_stop is true, ask this once more before you return. */
    bool (*should_save)(const puzzled_job *job);

    /* Since 1.2. Replaces the job's checkpoint with a copy of `data`, and does not wait for the
     * database. For a job that is not stored it keeps nothing. Past PUZZLED_MAX_CHECKPOINT it keeps
     * the last checkpoint, warns the client and returns false. */
    bool (*save)(const puzzled_job *job, const void *data, size_t size);
};

/* What init is told. It, and everything that it points to, lives as long as the process. */
typedef struct puzzled_setup {
    size_t struct_size;
    const puzzled_host *host;
    /* The absolute path of this version's copy of NAME.d, without a final slash. The folder need
     * not exist. Workers run a copy of the library too, so dladdr and $ORIGIN lead nowhere. */
    const char *data_dir;

    /* Since 1.1. The absolute path of a folder that the plugin may write in, without a final slash.
     * All workers and versions of the plugin share it, and with --state it outlasts the daemon. So
     * put a version in a file's name, and write the file under another name and then rename it.
     * NULL if it cannot be made, or if the kernel lacks Landlock to keep the plugin inside it. */
    const char *cache_dir;
} puzzled_setup;

enum {
    PUZZLED_FORMAT_READ = 1,  /* allowed as a job's format and answer_format */
    PUZZLED_FORMAT_WRITE = 2, /* allowed as a job's output_format */
    PUZZLED_FORMAT_BINARY = 4 /* not text */
};

typedef struct puzzled_format {
    const char *name; /* by convention "proto" is the typed messages in the plugin's schema */
    uint32_t flags;   /* PUZZLED_FORMAT_*, joined with | */
    const char *help; /* or NULL */
} puzzled_format;

typedef struct puzzled_option {
    const char *name;
    const char *default_value; /* or NULL */
    const char *help;          /* or NULL */
} puzzled_option;

/* The header that a plugin was compiled with. Fill it with PUZZLED_ABI. */
typedef struct puzzled_abi {
    uint32_t major;
    uint32_t minor;
    uint32_t plugin_size;
    uint32_t format_size;
    uint32_t option_size;
} puzzled_abi;

/* clang-format off */
#define PUZZLED_ABI                                                                                \
    {PUZZLED_ABI_MAJOR, PUZZLED_ABI_MINOR,                                                         \
     sizeof(puzzled_plugin), sizeof(puzzled_format), sizeof(puzzled_option)}
/* clang-format on */

/* A plugin's description and calls. It, and everything that it points to, must stay unchanged
 * while the library is loaded. Only abi, name, version and solve are required; leave the rest
 * zero. Its texts, example and schema may have 1 MiB in all. */
typedef struct puzzled_plugin {
    puzzled_abi abi;

    const char *name;    /* the file's name without ".so": 1 to 63 of a-z, 0-9, '-' and '_' */
    const char *version; /* the plugin's own, in any style, up to 63 bytes */
    const char *summary; /* one line */

    /* Each list has up to 256 entries and ends with one whose name is NULL. The names in a
     * list are all different, and follow the rule for the plugin's own. The host refuses a job that
     * names a format or an option that is not listed. */
    const puzzled_format *formats;
    const puzzled_option *options;

    /* A small puzzle that solve answers with PUZZLED_OK under the default options. A version
     * that crashes or fails on it does not replace one that is serving. */
    const char *example;
    size_t example_size;        /* 0 if it is a C string */
    const char *example_format; /* NULL if solve recognises it */

    const char *schema; /* the text of a .proto file that defines the "proto" format */

    /* Writes an answer to the job's puzzle. */
    puzzled_outcome (*solve)(const puzzled_job *job);
    /* Judges the job's answer: PUZZLED_OK or PUZZLED_WRONG_ANSWER, never PUZZLED_UNSOLVABLE, since
     * a true claim that there is no solution is a right answer. It need write nothing. */
    puzzled_outcome (*check)(const puzzled_job *job);
    /* Writes a solvable puzzle, made from the job's seed and options. */
    puzzled_outcome (*generate)(const puzzled_job *job);

    /* Runs once in each worker, before any job and within the plugin's load_timeout. Any
     * outcome but PUZZLED_OK refuses the plugin. */
    puzzled_outcome (*init)(const puzzled_setup *setup);
    /* Runs when a worker is retired, but not when it is killed or when init has failed. */
    void (*fini)(void);
} puzzled_plugin;

/* The one symbol that a plugin exports. It is called once in each worker, before init. */
PUZZLED_EXPORT const puzzled_plugin *puzzled_plugin_entry(void);

#ifdef __cplusplus
}
#endif

#endif

/* A reply need not name its job, so nothing in a line tells that it is one too many. The order of
 * events does. Between two jobs the program is sent a single blank, which JSON ignores. When that
 * has left the pipe, the program is back at reading, and all that it wrote for the last job has
 * arrived. Only then does that job end, and if it got two replies, it gets neither. */

#include "resident.h"

#include "job_log.h"
#include "launch.h"
#include "record.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/param.h>
#include <unistd.h>

/* JSON may write a byte as \u0000. The rest is for the other fields. */
enum { MOST_GROWTH = 6, LINE_SLACK = 1 << 20 };

static struct {
    launch launch;
    int input;       /* holds one page, so it has room only when it is empty */
    bool is_reading; /* it has taken the last blank */
    uint64_t job_id;

    char *line; /* the one that is coming, if it starts like an object */
    size_t line_size, line_room;
    bool is_in_log_line;

    bool is_waiting;        /* the job is, for the program to be ready */
    const puzzled_job *job; /* once the program has been sent all of it */
    json_t *reply;
    puzzled_outcome fault; /* after which it is not trusted with another job */
} self;

static child *const process = &self.launch.process;

/* Reading */

static void note_fault(puzzled_outcome outcome, const char *what, const char *cause)
{
    if (self.fault == PUZZLED_OK)
        self.fault = self.job->host->fail(self.job, outcome, "%.100s %s%s",
                                          self.launch.command->words[0], what, cause);
}

static void take_line(void)
{
    error_text why;
    json_t *record = NULL;
    record_kind kind = self.job && self.fault == PUZZLED_OK
                           ? record_read(self.line, self.line_size, self.job_id, &record, &why)
                           : RECORD_STRAY;
    if (kind == RECORD_STRAY || kind == RECORD_BROKEN)
        job_log_add(self.line, self.line_size);
    if (kind == RECORD_BROKEN)
        note_fault(PUZZLED_FAILED, "wrote a reply that cannot be used: ", why.chars);
    else if (kind != RECORD_STRAY && self.reply)
        note_fault(PUZZLED_FAILED, "wrote more than one reply to the job", "");
    else if (kind == RECORD_IN_PROGRESS)
        self.fault = record_apply(record, self.job, process->settings->program.sense, false);
    else if (kind == RECORD_FINAL)
        self.reply = json_incref(record);
    json_decref(record);
    self.line_size = 0;
}

static bool add_to_line(const char *bytes, size_t size)
{
    size_t most = (self.job ? self.job->max_output * MOST_GROWTH : 0) + LINE_SLACK;
    size_t needed = self.line_size + size;
    if (needed > self.line_room && needed <= most) {
        self.line_room = MIN(2 * needed, most);
        self.line = must(realloc(self.line, self.line_room));
    }
    if (needed > MIN(most, self.line_room)) {
        if (self.job && self.fault == PUZZLED_OK)
            self.fault = launch_explain_too_large(self.job);
        return false;
    }
    memcpy(self.line + self.line_size, bytes, size);
    self.line_size = needed;
    return true;
}

static void take(child *from, int which, const char *bytes, size_t size)
{
    (void)from;
    if (which == CHILD_ERRORS) {
        job_log_add(bytes, size);
        return;
    }
    for (size_t part; size > 0; bytes += part, size -= part) {
        const char *end = memchr(bytes, '\n', size);
        part = end ? (size_t)(end + 1 - bytes) : size;
        bool may_be_reply =
            !self.is_in_log_line && (self.line_size > 0 || *bytes == '{' || *bytes == ' ');
        if (!may_be_reply || !add_to_line(bytes, part)) {
            job_log_add(bytes, part);
            self.line_size = 0;
            self.is_in_log_line = !end;
        } else if (end) {
            take_line();
        }
    }
}

/* Text with no newline after it must not spoil the next job's reply. */
static void end_line(void)
{
    if (self.line_size > 0)
        take_line();
    self.is_in_log_line = false;
}

/* The process */

static void send_blank(void)
{
    self.is_reading = false;
    (void)!write(self.input, " ", 1);
}

static int start(const command *from, const puzzled_job *job)
{
    int ends[2];
    signal(SIGPIPE, SIG_IGN);
    self.launch.command = from;
    process->take = take;
    if (!job_folder_make(&self.launch.folder, from->program->worker->home_dir))
        return errno;
    int error = pipe2(ends, O_CLOEXEC) == 0 ? 0 : errno;
    if (!error) {
        self.input = ends[1];
        fcntl(self.input, F_SETPIPE_SZ, getpagesize());
        fcntl(self.input, F_SETFL, O_NONBLOCK);
        send_blank();
        child_plan plan = {.arguments = from->words, .input_fd = ends[0], .answer_fd = -1};
        error = launch_start(&self.launch, plan, job);
        close(ends[0]);
        if (error)
            close(self.input);
    }
    if (error)
        launch_clear_folder(&self.launch);
    return error;
}

void resident_warm_up(const command *from)
{
    start(from, NULL);
}

void resident_end(void)
{
    if (!process->pid)
        return;
    child_end(process);
    end_line();
    job_log_flush();
    close(self.input);
    launch_clear_folder(&self.launch);
}

/* A job */

static bool follow(const puzzled_job *job)
{
    if (self.is_waiting && job->host->should_stop(job))
        return false;
    return !process->has_exited && self.fault == PUZZLED_OK && child_follow(process, job);
}

/* Waits until the program has read all that it was sent. */
static bool await_reading(const puzzled_job *job)
{
    struct pollfd *input = &process->watched[CHILD_INPUT];
    *input = (struct pollfd){self.input, POLLOUT};
    while (input->revents != POLLOUT && follow(job))
        if (input->revents & POLLERR)
            input->fd = -1; /* it will not, and is probably about to exit */
    input->fd = -1;
    return input->revents == POLLOUT;
}

/* Waits until it has taken the blank, and reads what it wrote before that. One pipeful at most. */
static bool await_next_turn(const puzzled_job *job)
{
    if (!self.is_reading && !await_reading(job))
        return false;
    if (!self.is_reading)
        child_look(process);
    end_line();
    return self.is_reading = true;
}

static bool send_job(const puzzled_job *job, const char *line, size_t size)
{
    for (size_t sent = 0;;) {
        ssize_t count = write(self.input, line + sent, size - sent);
        if (count > 0 && (sent += (size_t)count) == size)
            return true;
        if (!await_reading(job))
            return false;
    }
}

/* Returns whether the program is fit for another job. */
static bool converse(const command *from, const puzzled_job *job)
{
    /* One that is slow to start would never be ready, if each short job ended it. */
    self.is_waiting = true;
    bool is_ready = await_next_turn(job);
    self.is_waiting = false;
    if (!is_ready)
        return !process->has_exited && !process->was_stopped;
    size_t size;
    char *line = record_write_job(from, job, ++self.job_id, &size);
    if (!line)
        self.fault = PUZZLED_OUT_OF_MEMORY;
    bool is_sent = line && send_job(job, line, size);
    free(line);
    if (!is_sent)
        return false;
    self.job = job;
    while (!self.reply && follow(job))
        continue;
    if (!self.reply || process->was_stopped)
        return false;
    send_blank();
    return await_next_turn(job) && self.fault == PUZZLED_OK && !process->was_stopped &&
           !process->has_exited;
}

static nanos cpu_time_so_far(void)
{
    clockid_t clock;
    struct timespec time = {0};
    if (process->pid && clock_getcpuclockid(process->pid, &clock) == 0)
        clock_gettime(clock, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

static puzzled_outcome judge(const command *from, const puzzled_job *job)
{
    if (self.fault != PUZZLED_OK)
        return self.fault;
    /* A check that was interrupted has judged nothing. */
    if (self.reply && (!process->was_stopped || command_is_for(from, "solve")))
        return record_apply(self.reply, job, process->settings->program.sense,
                            !process->was_stopped);
    if (process->was_stopped || !process->has_exited)
        return job->host->fail(job, PUZZLED_STOPPED, "the program %s",
                               self.job ? "had written no reply, or not flushed it"
                                        : "had not yet read the job");
    return launch_explain_failure(&self.launch, job);
}

puzzled_outcome resident_run(const command *from, const puzzled_job *job)
{
    if (process->pid)
        child_look(process);
    if (process->has_exited)
        resident_end();
    job_log_begin();
    int error = process->pid ? 0 : start(from, job);
    if (error)
        return launch_explain_no_start(&self.launch, job, error);

    if (!converse(from, job))
        resident_end();
    ((const adapter_host *)job->host)->set_child_costs(job, cpu_time_so_far(), 0);
    puzzled_outcome outcome = judge(from, job);
    job_log_flush();
    json_decref(self.reply);
    self.reply = NULL;
    self.job = NULL;
    self.fault = PUZZLED_OK;
    if (self.line_room > LINE_SLACK && self.line_size == 0) {
        free(self.line);
        self.line = NULL;
        self.line_room = 0;
    }
    return outcome;
}

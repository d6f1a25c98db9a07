#include "server/metrics.h"

#include "base/alloc.h"
#include "net/descriptors.h"
#include "server/prometheus.h"

#include <errno.h>
#include <microhttpd.h>
#include <netdb.h>
#include <unistd.h>

enum { MAX_CONNECTIONS = 64, IDLE_SECONDS = 10 };

#define ACCEPT_AGAIN (100 * MILLISECOND)

typedef struct visitor {
    TAILQ_ENTRY(visitor) by_age;
    int fd;
} visitor;

struct metrics {
    loop *loop;
    const stats_sources *sources;
    const char *trouble;
    struct MHD_Daemon *http;
    source source;
    timer timer;

    source listener;
    timer listen_again;
    TAILQ_HEAD(, visitor) visitors;
    size_t visitor_count;
};

static const char *find_trouble(const metrics *self)
{
    if (self->trouble)
        return self->trouble;
    if (descriptors_are_short(self->loop->timers.now))
        return "too short of descriptors to accept connections";
    return registry_trouble(self->sources->plugins);
}

static unsigned write_page(const metrics *self, FILE *out, const char *method, const char *path)
{
    if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0) {
        fputs("only GET and HEAD are allowed\n", out);
        return MHD_HTTP_METHOD_NOT_ALLOWED;
    }
    if (strcmp(path, "/healthz") == 0) {
        const char *trouble = find_trouble(self);
        fprintf(out, "%s\n", trouble ? trouble : "ok");
        return trouble ? MHD_HTTP_SERVICE_UNAVAILABLE : MHD_HTTP_OK;
    }
    if (strcmp(path, "/metrics") != 0) {
        fputs("there are /metrics and /healthz\n", out);
        return MHD_HTTP_NOT_FOUND;
    }
    Puzzled__V1__StatsReply *stats = stats_new(self->sources);
    prometheus_write(out, stats);
    free(stats);
    return MHD_HTTP_OK;
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *http, const char *path,
                                  const char *method, const char *http_version, const char *upload,
                                  size_t *upload_size, void **state)
{
    (void)http_version, (void)upload, (void)upload_size, (void)state;
    char *page;
    size_t size;
    FILE *out = must(open_memstream(&page, &size));
    unsigned status = write_page(context, out, method, path);
    fclose(out);

    struct MHD_Response *response =
        must(MHD_create_response_from_buffer(size, page, MHD_RESPMEM_MUST_FREE));
    MHD_add_response_header(response, "Content-Type", "text/plain; version=0.0.4; charset=utf-8");
    enum MHD_Result queued = MHD_queue_response(http, status, response);
    MHD_destroy_response(response);
    return queued;
}

static void serve_requests(metrics *self)
{
    timers *clock = &self->loop->timers;
    MHD_UNSIGNED_LONG_LONG milliseconds;
    MHD_run(self->http);
    /* At least 1 ms: a timer that is set for now would fire again at once. */
    if (MHD_get_timeout(self->http, &milliseconds) == MHD_YES)
        timers_set(clock, &self->timer, clock->now + (nanos)(milliseconds + 1) * MILLISECOND);
}

static void on_ready(source *ready)
{
    serve_requests(OWNER(ready, metrics, source));
}

static void on_timer(timer *fired)
{
    serve_requests(OWNER(fired, metrics, timer));
}

static void on_connection(void *context, struct MHD_Connection *http, void **state,
                          enum MHD_ConnectionNotificationCode event)
{
    metrics *self = context;
    visitor *guest = *state;
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        int fd = MHD_get_connection_info(http, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
        *state = guest = NEW(visitor, .fd = fd);
        TAILQ_INSERT_TAIL(&self->visitors, guest, by_age);
        self->visitor_count++;
    } else if (guest) {
        TAILQ_REMOVE(&self->visitors, guest, by_age);
        self->visitor_count--;
        free(guest);
    }
}

static void pause_listening(metrics *self)
{
    timers *clock = &self->loop->timers;
    loop_forget(self->loop, &self->listener);
    timers_set(clock, &self->listen_again, clock->now + ACCEPT_AGAIN);
}

/* libmicrohttpd can accept too, but at its limit it makes newcomers wait for idle connections to
 * time out, and without descriptors it spins. Here the oldest connection makes room. */
static void on_visitor(source *listener)
{
    metrics *self = OWNER(listener, metrics, listener);
    if (self->visitor_count >= MAX_CONNECTIONS) {
        shutdown(TAILQ_FIRST(&self->visitors)->fd, SHUT_RDWR);
        serve_requests(self);
    }
    struct sockaddr_storage from;
    socklen_t size = sizeof from;
    int fd = accept4(listener->fd, (struct sockaddr *)&from, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd >= 0)
        MHD_add_connection(self->http, fd, (struct sockaddr *)&from, size); /* or closes it */
    else if (errno != EAGAIN && errno != ECONNABORTED)
        pause_listening(self);
    serve_requests(self);
}

static void on_listen_again(timer *fired)
{
    metrics *self = OWNER(fired, metrics, listen_again);
    if (!loop_watch(self->loop, &self->listener, self->listener.fd, on_visitor))
        pause_listening(self);
}

static struct addrinfo *resolve(const char *address, error_text *why)
{
    const char *colon = strrchr(address, ':');
    char host[NI_MAXHOST];
    int brackets = address[0] == '[' && colon[-1] == ']';
    snprintf(host, sizeof host, "%.*s", (int)(colon - address) - 2 * brackets, address + brackets);

    struct addrinfo wanted = {.ai_socktype = SOCK_STREAM}, *found;
    int error = getaddrinfo(host, colon + 1, &wanted, &found);
    if (error)
        error_text_set(why, "cannot serve metrics on %s: %s", address, gai_strerror(error));
    return error ? NULL : found;
}

static bool turn_on(int fd, int level, int option)
{
    return setsockopt(fd, level, option, &(int){1}, sizeof(int)) == 0;
}

static int listen_on(const char *address, error_text *why)
{
    struct addrinfo *place = resolve(address, why);
    if (!place)
        return -1;
    int fd = socket(place->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 || !turn_on(fd, SOL_SOCKET, SO_REUSEADDR) ||
        (place->ai_family == AF_INET6 && !turn_on(fd, IPPROTO_IPV6, IPV6_V6ONLY)) ||
        bind(fd, place->ai_addr, place->ai_addrlen) != 0 || listen(fd, SOMAXCONN) != 0) {
        error_text_set(why, "cannot serve metrics on %s: %s", address, strerror(errno));
        if (fd >= 0)
            close(fd);
        fd = -1;
    }
    freeaddrinfo(place);
    return fd;
}

static void log_address(const char *address, int listener)
{
    struct sockaddr_storage bound;
    socklen_t size = sizeof bound;
    char port[NI_MAXSERV] = "";
    getsockname(listener, (struct sockaddr *)&bound, &size);
    getnameinfo((struct sockaddr *)&bound, size, NULL, 0, port, sizeof port, NI_NUMERICSERV);
    log_info("serving metrics at http://%.*s:%s/metrics", (int)(strrchr(address, ':') - address),
             address, port);
}

metrics *metrics_new(const char *address, loop *events, const stats_sources *sources,
                     error_text *why)
{
    int listener = listen_on(address, why);
    if (listener < 0)
        return NULL;
    metrics *self =
        NEW(metrics, .loop = events, .sources = sources, .trouble = "starting",
            .timer.fire = on_timer, .listener.fd = listener, .listen_again.fire = on_listen_again);
    TAILQ_INIT(&self->visitors);
    self->http =
        MHD_start_daemon(MHD_USE_EPOLL | MHD_USE_NO_LISTEN_SOCKET, 0, NULL, NULL, on_request, self,
                         MHD_OPTION_NOTIFY_CONNECTION, on_connection, self,
                         MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, MHD_OPTION_END);
    if (!self->http || !loop_watch(events, &self->listener, listener, on_visitor) ||
        !loop_watch(events, &self->source,
                    MHD_get_daemon_info(self->http, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd,
                    on_ready)) {
        error_text_set(why, "cannot serve metrics on %s: %s", address, strerror(errno));
        metrics_destroy(self);
        return NULL;
    }
    log_address(address, listener);
    return self;
}

void metrics_destroy(metrics *self)
{
    if (!self)
        return;
    timers_cancel(&self->loop->timers, &self->timer);
    timers_cancel(&self->loop->timers, &self->listen_again);
    loop_forget(self->loop, &self->source);
    loop_forget(self->loop, &self->listener);
    close(self->listener.fd);
    if (self->http)
        MHD_stop_daemon(self->http);
    free(self);
}

void metrics_set_trouble(metrics *self, const char *trouble)
{
    if (self)
        self->trouble = trouble;
}

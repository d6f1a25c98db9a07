/* All of a client's endpoints: which to send to, and how long to wait while none will do. */
#pragma once

#include "connection.h"
#include "settings.h"
#include "task.h"

typedef struct route {
    connection connection;
    task_list sent;     /* the unanswered requests, in the order of sending */
    task_list blocked;  /* a job that was refused for lack of room, and those behind it */
    millis answered_at; /* when it last answered a request of the caller's */
    millis shunned_until;
    bool draining; /* its daemon is shutting down, or has left a request unanswered */
} route;

typedef struct routes {
    network network;
    route *all;
    size_t count;
    size_t turn; /* breaks ties */
    millis connect_wait;
    millis settled_at; /* until then, the first connection to be ready does not get every job */
} routes;

/* Call routes_close even if this fails. The settings and the poller must outlive the routes. */
bool routes_open(routes *self, const settings *chosen, poller *events, failure *why);
void routes_close(routes *self);

/* Whether any request can be sent now. */
bool routes_are_open(const routes *self, millis now);

/* The best route that is ready and suits the request, or NULL. */
route *routes_choose(routes *self, const task *job, millis now);

/* Whether the job is small enough to be sure of admission beside the route's unanswered ones, as
 * far as it depends on this client. */
bool route_has_room(const route *self, const task *job);

/* Whether a request that has found no route so far should wait on. */
bool routes_are_worth_waiting_for(const routes *self, const task *job, millis now);

/* Says why the request has found no route. */
void routes_explain(const routes *self, const task *job, failure *why);

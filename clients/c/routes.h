/* All of a client's endpoints: which to send to, and how long to wait while none will do. */
#pragma once

#include "connection.h"
#include "settings.h"
#include "window.h"

typedef struct route {
    connection connection;
    ticket_list sent; /* the unanswered requests, oldest first */
    size_t load;      /* how many */
    millis shunned_until;
    bool draining; /* its daemon has said SHUTTING_DOWN, or has left a request unanswered */
} route;

typedef struct routes {
    network network;
    route *all;
    size_t count;
    size_t turn; /* breaks ties */
    millis connect_wait;
    millis settled_at;  /* until then, the first connection to be ready does not get every job */
    millis outage_ends; /* until then, a daemon that has gone is expected back */
} routes;

/* Call routes_close even if this fails. The settings and the poller must outlive the routes. */
bool routes_open(routes *self, const settings *chosen, poller *events, failure *why);
void routes_close(routes *self);

/* The best ready route for a request, or NULL if it has to wait. */
route *routes_choose(routes *self, ticket *job, millis now);

/* Notes that a route that was ready no longer is. */
void routes_expect_back(routes *self, millis now);

/* Whether a request that has found no route so far should wait on. */
bool routes_are_worth_waiting_for(const routes *self, const ticket *job, millis now);

/* Whether every daemon has just refused the client's keys. */
bool routes_are_refused(const routes *self, millis now);

/* Says why no route is ready. */
void routes_explain(const routes *self, failure *why);

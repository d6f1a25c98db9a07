/* A job that a client hands to the store. */
#pragma once

#include "jobs/request.h"
#include "store/calls.h"

/* Returns OK if the reply will follow, or else the status with which to refuse the request. */
wire_status detach_job(calls *into, const caller *from, const request *asked, bool has_plugin,
                       error_text *why);

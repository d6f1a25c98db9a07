#pragma once

#include "jobs/wire.h"

#include <stdio.h>

/* Writes the figures in Prometheus's text format. Label values are statuses and the names of plugin
 * files, which need no escaping; none comes from a client. */
void prometheus_write(FILE *out, const Puzzled__V1__StatsReply *stats);

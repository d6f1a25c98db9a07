/* Tells the monitor where the worker has crashed, and then lets the signal take its course. */
#pragma once

#include "channel/channel.h"

/* Call it on the thread that runs the jobs. A plugin's own handlers replace this one. */
void crash_handler_install(channel *shared);

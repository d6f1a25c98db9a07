/* The daemon's command line. */
#pragma once

#include "base/config.h"

/* Exits after --help and --version, and with status 2 on a mistake. */
void flags_read(config *settings, int argc, char **argv);
void flags_release(config *settings);

/* puzzled-run --checkpoint FILE. The file has the plugin's bytes and nothing else, so an author can
 * read it, or damage it to see what the plugin does. */
#pragma once

#include "host/solo.h"

/* Sets a keeper up to resume from the file, if it is there, and to replace it at each save. The
 * first Ctrl-C then asks the job to save and stop. Exits with a message if it cannot be read. */
void checkpoint_file_use(solo_keeper *keeper, const char *file, nanos interval);

/* The plugin's description, which must not live in Go's memory. */
#include <puzzled/plugin.h>

puzzled_outcome solve(const puzzled_job *job); /* in queens.go */

const puzzled_plugin *puzzled_plugin_entry(void)
{
    static const puzzled_plugin plugin = {
        .abi = PUZZLED_ABI,
        .name = "queens",
        .version = "1.0",
        .summary = "Places N queens on an N x N board, so that none attacks another",
        .example = "8\n",
        .solve = solve,
    };
    return &plugin;
}

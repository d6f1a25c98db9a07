#include "probe.h"

call_result probe(puzzled_outcome (*solve)(const puzzled_job *job), call request)
{
    static const puzzled_option options[] = {{"goal"}, {"value"}, {NULL}};
    static puzzled_plugin plugin = {
        .abi = PUZZLED_ABI, .name = "probe", .version = "1", .options = options};
    plugin.solve = solve;
    return call_plugin(&plugin, &request);
}

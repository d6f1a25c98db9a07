#include "jobs.h"

call_result run_job(call request)
{
    return call_plugin(puzzled_plugin_entry(), &request);
}

void expect(call_result result, puzzled_outcome outcome, const char *words)
{
    cr_assert(result.outcome == outcome && strstr(result.message, words),
              "got outcome %d, \"%s\"; wanted %d, \"%s\"", result.outcome, result.message, outcome,
              words);
}

char *keep(call_result result)
{
    cr_assert_leq(result.outcome, PUZZLED_UNSOLVABLE, "%s", result.message);
    return memcpy(malloc(result.size + 1), result.data, result.size + 1);
}
